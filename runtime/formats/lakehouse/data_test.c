#include "formats/lakehouse/data_test.h"

#include "formats/lakehouse/quality.h"
#include "formats/lakehouse/spark.h"
#include "sql/place.h"

static const ingot_option test_options[] = {
    INGOT_OPTION("name", INGOT_OPTION_TEXT, .required = true),
    INGOT_OPTION("type", INGOT_OPTION_TEXT),
    INGOT_OPTION("test_type", INGOT_OPTION_TEXT, .required = true,
                 .choices = "row_count uniqueness referential_integrity completeness range "
                            "all_lookups_found custom_sql custom_expectations schema_match"),
    INGOT_OPTION("on_violation", INGOT_OPTION_TEXT, .fallback = "fail",
                 .choices = "fail warn drop"),
    INGOT_OPTION("description", INGOT_OPTION_TEXT),
    INGOT_OPTION("target", INGOT_OPTION_TEXT),
    INGOT_OPTION("test_id", INGOT_OPTION_TEXT),
    INGOT_OPTION("source", INGOT_OPTION_NAMES),
    INGOT_OPTION("tolerance", INGOT_OPTION_INTEGER),
    INGOT_OPTION("columns", INGOT_OPTION_NAMES),
    INGOT_OPTION("filter", INGOT_OPTION_TEXT),
    INGOT_OPTION("reference", INGOT_OPTION_TEXT),
    INGOT_OPTION("source_columns", INGOT_OPTION_NAMES),
    INGOT_OPTION("reference_columns", INGOT_OPTION_NAMES),
    INGOT_OPTION("required_columns", INGOT_OPTION_NAMES),
    INGOT_OPTION("column", INGOT_OPTION_TEXT),
    INGOT_OPTION("min_value", INGOT_OPTION_TEXT),
    INGOT_OPTION("max_value", INGOT_OPTION_TEXT),
    INGOT_OPTION("lookup_table", INGOT_OPTION_TEXT),
    INGOT_OPTION("lookup_columns", INGOT_OPTION_NAMES),
    INGOT_OPTION("lookup_result_columns", INGOT_OPTION_NAMES),
    INGOT_OPTION("sql", INGOT_OPTION_TEXT),
    INGOT_OPTION("expectations", INGOT_OPTION_SEQUENCE),
    INGOT_END_OF_OPTIONS,
};

/* Names of tables and columns are SQL in a test, as they are in Lakehouse Plumber's own queries. */
typedef struct test_query {
    ingot_scope *scope;
    const ingot_value *fields;
    const char *missing; /* the first key that was needed and not there */
} test_query;

/* `count` is how many there must be, or 0 for any number. */
static ingot_names need(test_query *self, const char *key, size_t count)
{
    ingot_names names = ingot_get_names(self->scope, self->fields, key);
    if ((names.count == 0 || (count > 0 && names.count != count)) && self->missing == NULL) {
        self->missing = count > 1 ? ingot_format(self->scope, "%zu names in \"%s\"", count, key)
                                  : ingot_format(self->scope, "\"%s\"", key);
    }
    while (names.count == 0 || names.count < count) {
        INGOT_PUSH(self->scope, names, "");
    }
    return names;
}

static const char *need_one(test_query *self, const char *key)
{
    return need(self, key, 1).items[0];
}

static const char *count_query(test_query *self)
{
    const ingot_names sources = need(self, "source", 2);
    return ingot_sql(self->scope,
                     "SELECT first_rows, second_rows\n"
                     "FROM (SELECT count(*) AS first_rows FROM %s) AS first_count,\n"
                     "     (SELECT count(*) AS second_rows FROM %s) AS second_count\n"
                     "WHERE abs(first_rows - second_rows) > %D",
                     sources.items[0], sources.items[1],
                     ingot_get_integer(self->fields, "tolerance", 0));
}

static const char *uniqueness_query(test_query *self)
{
    const ingot_names columns = need(self, "columns", 0);
    const char *list = ingot_join(self->scope, &columns, ", ");
    return ingot_sql(self->scope,
                     "SELECT %s, count(*) AS copies FROM %s\n"
                     "WHERE %Q\n"
                     "GROUP BY %s HAVING count(*) > 1",
                     list, need_one(self, "source"), ingot_get_text(self->fields, "filter", "true"),
                     list);
}

static const char *orphan_query(test_query *self, const char *table_key, const char *own_key,
                                const char *other_key)
{
    const ingot_names own = need(self, own_key, 0);
    const ingot_names other = need(self, other_key, own.count);
    ingot_buffer match = ingot_new_buffer(self->scope);
    for (size_t i = 0; i < own.count; i++) {
        ingot_separate(&match, " AND ");
        ingot_append_sql(&match, "parent.%s = child.%s", other.items[i], own.items[i]);
    }
    return ingot_sql(self->scope,
                     "SELECT child.* FROM %s AS child\n"
                     "WHERE NOT EXISTS (SELECT 1 FROM %s AS parent WHERE %s)",
                     need_one(self, "source"), need_one(self, table_key), match.text);
}

static const char *completeness_query(test_query *self)
{
    const ingot_names columns = need(self, "required_columns", 0);
    return ingot_sql(self->scope, "SELECT * FROM %s WHERE %s IS NULL", need_one(self, "source"),
                     ingot_join(self->scope, &columns, " IS NULL OR "));
}

static const char *range_query(test_query *self)
{
    static const char *const bounds[][2] = {{"min_value", ">="}, {"max_value", "<="}};
    ingot_buffer within = ingot_new_buffer(self->scope);
    for (size_t i = 0; i < INGOT_COUNT(bounds); i++) {
        const ingot_value *bound = ingot_get(self->fields, bounds[i][0]);
        if (bound != NULL) {
            ingot_separate(&within, " AND ");
            ingot_append_sql(&within, bound->type == INGOT_TEXT ? "%s %s %L" : "%s %s %s",
                             need_one(self, "column"), bounds[i][1], bound->text);
        }
    }
    if (within.length == 0) {
        self->missing = "\"min_value\" or \"max_value\"";
    }
    return ingot_sql(self->scope, "SELECT * FROM %s WHERE (%s) IS NOT TRUE",
                     need_one(self, "source"), within.text);
}

/* The bad rows, or the rows that the test's `expectations` check. */
static const char *make_query(test_query *self)
{
    const ingot_value *fields = self->fields;
    if (ingot_is(fields, "test_type", "row_count")) {
        return count_query(self);
    }
    if (ingot_is(fields, "test_type", "uniqueness")) {
        return uniqueness_query(self);
    }
    if (ingot_is(fields, "test_type", "referential_integrity")) {
        return orphan_query(self, "reference", "source_columns", "reference_columns");
    }
    if (ingot_is(fields, "test_type", "all_lookups_found")) {
        return orphan_query(self, "lookup_table", "lookup_columns", "lookup_result_columns");
    }
    if (ingot_is(fields, "test_type", "completeness")) {
        return completeness_query(self);
    }
    if (ingot_is(fields, "test_type", "range")) {
        return range_query(self);
    }
    if (ingot_is(fields, "test_type", "custom_sql")) {
        return need_one(self, "sql");
    }
    need(self, "expectations", 0);
    return ingot_sql(self->scope, "SELECT * FROM %s", need_one(self, "source"));
}

/* `settings` holds the audit's name and `on_violation`. */
static ingot_status add_audit(name_space *names, const piece *query, const ingot_value *settings)
{
    ingot_scope *scope = names->translation->scope;
    const action *test = query->owner;
    const char *label = ingot_get_text(settings, "name", test->name);
    const bool blocks = ingot_equal(ingot_get_text(settings, "on_violation", "fail"), "fail");
    const sql_template *sql = NULL;
    piece_list upstream = {0};
    INGOT_TRY(piece_fuse(scope, query, &sql, &upstream));

    bool writes = false;
    for (size_t i = 0; i < test->flowgroup->actions.count; i++) {
        writes |= test->flowgroup->actions.items[i]->kind == ACTION_WRITE;
    }
    bool reads_written = false;
    for (size_t i = 0; i < upstream.count; i++) {
        const action *writer = action_of(upstream.items[i], ACTION_WRITE);
        reads_written |= writer != NULL && writer->flowgroup == test->flowgroup;
    }
    if (writes && !reads_written) {
        return quality_add_gate(names, query, label, blocks);
    }
    const definition *audit = translation_define(names->translation, DEFINITION_SINGULAR_AUDIT,
                                                 names_claim(names, label), query->place, sql);
    tree_put_text(scope, audit->header, "severity", blocks ? "error" : "warn", query->place);
    return INGOT_OK;
}

static ingot_status define(name_space *names, action *test)
{
    ingot_scope *scope = names->translation->scope;
    if (ingot_is(test->fields, "test_type", "schema_match")) {
        return translation_refuse(names->translation, ingot_place_of(test->fields, "test_type"),
                                  "the test type \"schema_match\"", "remove the test");
    }
    test_query query = {scope, test->fields, NULL};
    const char *text = make_query(&query);
    if (query.missing != NULL) {
        return ingot_fail_at(scope, test->piece->place, "missing_key", "test \"%s\" needs %s",
                             test->name, query.missing);
    }
    test->piece->sql = ingot_is(test->fields, "test_type", "custom_sql")
                           ? fusion_text(scope, text, place_inside(ingot_get(test->fields, "sql")))
                           : template_of_text(scope, text, test->piece->place);
    INGOT_TRY(spark_translate_query(names->translation, test));
    INGOT_TRY(names_link(names, test->piece));

    const ingot_values rules = tree_items(scope, ingot_get(test->fields, "expectations"));
    for (size_t i = 0; i < rules.count; i++) {
        const char *expression = ingot_get_text(rules.items[i], "expression", NULL);
        piece broken = *test->piece;
        broken.place = rules.items[i]->place;
        if (expression == NULL) {
            return ingot_fail_at(scope, broken.place, "missing_key",
                                 "an expectation needs an \"expression\"");
        }
        INGOT_TRY(spark_translate_items(names->translation, test, broken.place, &expression));
        INGOT_TRY(fusion_wrap(scope, "SELECT * FROM ", broken.sql,
                              ingot_sql(scope, " AS tested WHERE %Q IS NOT TRUE", expression),
                              broken.place, &broken.sql));
        INGOT_TRY(add_audit(names, &broken, rules.items[i]));
    }
    INGOT_TRY(spark_check_engines(scope, test));
    return rules.count == 0 ? add_audit(names, test->piece, test->fields) : INGOT_OK;
}

void data_test_define(name_space *names, action *test)
{
    if (translation_check_options(names->translation, test_options, "a test action",
                                  test->fields)) {
        translation_check(names->translation, define(names, test));
    }
}
