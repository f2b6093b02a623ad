#include "formats/lakehouse/action.h"

#include "base/text.h"
#include "project/text_file.h"
#include "sql/place.h"

#define COMMON_OPTIONS                                                                             \
    INGOT_OPTION("name", INGOT_OPTION_TEXT, .required = true),                                     \
        INGOT_OPTION("type", INGOT_OPTION_TEXT, .choices = "load transform write test",            \
                     .required = true),                                                            \
        INGOT_OPTION("description", INGOT_OPTION_TEXT),                                            \
        INGOT_OPTION("readMode", INGOT_OPTION_TEXT, .choices = "batch stream"),                    \
        INGOT_OPTION("operational_metadata", INGOT_OPTION_ANY)

static const ingot_option load_options[] = {
    COMMON_OPTIONS,
    INGOT_OPTION("source", INGOT_OPTION_MAPPING, .required = true),
    INGOT_OPTION("target", INGOT_OPTION_TEXT, .required = true),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option load_source_options[] = {
    INGOT_OPTION("type", INGOT_OPTION_TEXT, .required = true),
    INGOT_OPTION("sql", INGOT_OPTION_TEXT),
    INGOT_OPTION("sql_path", INGOT_OPTION_TEXT),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option load_table_options[] = {
    INGOT_OPTION("type", INGOT_OPTION_TEXT),
    INGOT_OPTION("catalog", INGOT_OPTION_TEXT),
    INGOT_OPTION("schema", INGOT_OPTION_TEXT),
    INGOT_OPTION("table", INGOT_OPTION_TEXT, .required = true),
    INGOT_OPTION("select_columns", INGOT_OPTION_NAMES),
    INGOT_OPTION("where_clause", INGOT_OPTION_NAMES),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option transform_options[] = {
    COMMON_OPTIONS,
    INGOT_OPTION("transform_type", INGOT_OPTION_TEXT, .required = true),
    INGOT_OPTION("source", INGOT_OPTION_NAMES),
    INGOT_OPTION("target", INGOT_OPTION_TEXT, .required = true),
    INGOT_OPTION("sql", INGOT_OPTION_TEXT),
    INGOT_OPTION("sql_path", INGOT_OPTION_TEXT),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option quality_options[] = {
    COMMON_OPTIONS,
    INGOT_OPTION("transform_type", INGOT_OPTION_TEXT),
    INGOT_OPTION("source", INGOT_OPTION_NAMES, .required = true),
    INGOT_OPTION("target", INGOT_OPTION_TEXT, .required = true),
    INGOT_OPTION("expectations_file", INGOT_OPTION_TEXT, .required = true),
    INGOT_OPTION("mode", INGOT_OPTION_TEXT, .fallback = "dqe", .choices = "dqe quarantine"),
    INGOT_OPTION("quarantine", INGOT_OPTION_MAPPING),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option quarantine_options[] = {
    INGOT_OPTION("dlq_table", INGOT_OPTION_TEXT, .required = true),
    INGOT_OPTION("source_table", INGOT_OPTION_TEXT),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option write_options[] = {
    COMMON_OPTIONS,
    INGOT_OPTION("source", INGOT_OPTION_NAMES),
    INGOT_OPTION("write_target", INGOT_OPTION_MAPPING, .required = true),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option target_options[] = {
    INGOT_OPTION("type", INGOT_OPTION_TEXT, .required = true),
    INGOT_OPTION("catalog", INGOT_OPTION_TEXT),
    INGOT_OPTION("schema", INGOT_OPTION_TEXT),
    INGOT_OPTION("table", INGOT_OPTION_TEXT, .required = true),
    INGOT_OPTION("comment", INGOT_OPTION_TEXT),
    INGOT_OPTION("sql", INGOT_OPTION_TEXT),
    INGOT_OPTION("sql_path", INGOT_OPTION_TEXT),
    INGOT_OPTION("refresh_policy", INGOT_OPTION_TEXT),
    INGOT_OPTION("refresh_schedule", INGOT_OPTION_TEXT),
    INGOT_OPTION("expectations_file", INGOT_OPTION_TEXT),
    INGOT_END_OF_OPTIONS,
};

static ingot_status check_subtype(translation *self, const ingot_value *mapping, const char *key,
                                  const char *noun, const char *supported)
{
    const char *subtype = ingot_get_text(mapping, key, NULL);
    const ingot_names names = text_split(self->scope, supported, ' ');
    if (subtype == NULL || ingot_contains(&names, subtype)) {
        return INGOT_OK;
    }
    return translation_refuse(
        self, ingot_place_of(mapping, key),
        ingot_format(self->scope, "the %s type \"%s\"", noun, subtype),
        ingot_format(self->scope, "write it as %s", ingot_join(self->scope, &names, " or ")));
}

static ingot_status check_supported(translation *self, const ingot_value *fields)
{
    ingot_scope *scope = self->scope;
    const ingot_value *target = ingot_get(fields, "write_target");
    if (ingot_is(fields, "type", "write") && ingot_get(fields, "expectations_file") != NULL) {
        ingot_fail_at(scope, ingot_get(fields, "expectations_file")->key_place, "invalid_option",
                      "\"expectations_file\" is on the write action itself (LHP-CFG-073)");
        return ingot_hint(scope, "move it under \"write_target\"");
    }
    if (ingot_get(target, "expectations_file") != NULL && ingot_get(target, "type") != NULL &&
        !ingot_is(target, "type", "materialized_view")) {
        ingot_fail_at(scope, ingot_get(target, "expectations_file")->key_place, "invalid_option",
                      "a %s target takes no \"expectations_file\" (LHP-CFG-001)",
                      ingot_get_text(target, "type", ""));
        return ingot_hint(scope, "only a materialized_view target does");
    }
    INGOT_TRY(check_subtype(self, target, "type", "write_target", "materialized_view"));
    INGOT_TRY(check_subtype(self, fields, "transform_type", "transform", "sql data_quality"));
    return check_subtype(self, ingot_get(fields, "source"), "type", "load", "sql delta");
}

/* The `database` of older projects is "catalog.schema", or a schema. */
static void split_database(ingot_scope *scope, ingot_value *target)
{
    const ingot_names parts = text_split(scope, ingot_get_text(target, "database", NULL), '.');
    if ((parts.count == 1 || parts.count == 2) && ingot_get(target, "schema") == NULL) {
        const ingot_place place = ingot_place_of(target, "database");
        tree_put_text(scope, target, "schema", parts.items[parts.count - 1], place);
        if (parts.count == 2) {
            tree_put_text(scope, target, "catalog", parts.items[0], place);
        }
        ingot_put(scope, target, "database", NULL);
    }
}

static bool check_write(translation *self, action *made, const char *owner)
{
    made->kind = ACTION_WRITE;
    if (!translation_check_options(self, write_options, owner, made->fields)) {
        return false;
    }
    made->target = options_entry(made->fields, "write_target");
    split_database(self->scope, made->target);
    return translation_screen(self, made->target,
                              "table_properties tags tags_file partition_columns cluster_columns "
                              "cluster_by_auto path create_table",
                              "table_schema row_filter temporary spark_conf") &&
           translation_check_options(self, target_options, "a write_target", made->target);
}

static bool check_quality(translation *self, action *made, const char *owner)
{
    made->kind = ACTION_QUALITY;
    if (!translation_check_options(self, quality_options, owner, made->fields)) {
        return false;
    }
    ingot_value *quarantine = options_entry(made->fields, "quarantine");
    if (ingot_is(made->fields, "mode", "quarantine") != (quarantine != NULL)) {
        return translation_check(
            self, ingot_fail_at(self->scope, made->fields->place, "invalid_option",
                                "\"mode: quarantine\" and a \"quarantine\" block need each other"));
    }
    return quarantine == NULL ||
           translation_check_options(self, quarantine_options, "quarantine", quarantine);
}

static bool check_load(translation *self, ingot_value *fields, const char *owner)
{
    if (!translation_check_options(self, load_options, owner, fields)) {
        return false;
    }
    ingot_value *source = options_entry(fields, "source");
    if (ingot_get(source, "readMode") != NULL) {
        ingot_put(self->scope, fields, "readMode", ingot_get(source, "readMode"));
        ingot_put(self->scope, source, "readMode", NULL);
    }
    split_database(self->scope, source);
    return translation_screen(self, source, NULL, "options path") &&
           translation_check_options(
               self, ingot_is(source, "type", "delta") ? load_table_options : load_source_options,
               "a load's source", source);
}

static bool check_fields(translation *self, action *made)
{
    ingot_value *fields = made->fields;
    const char *owner = ingot_format(self->scope, "action \"%s\"", made->name);
    if (!translation_screen(self, fields, "depends_on", "once")) {
        return false;
    }
    if (ingot_is(fields, "type", "write")) {
        return check_write(self, made, owner);
    }
    if (ingot_is(fields, "transform_type", "data_quality")) {
        return check_quality(self, made, owner);
    }
    if (ingot_is(fields, "type", "load")) {
        return check_load(self, fields, owner);
    }
    return translation_check_options(self, transform_options, owner, fields);
}

static ingot_status read_sql_file(translation *self, action *made, const used_template *used,
                                  const ingot_value *path)
{
    const ingot_place start = place_of_file(path->text);
    const char *text = NULL;
    if (!translation_has_file(self, path->text)) {
        ingot_fail_at(self->scope, path->place, "file_error", "there is no file \"%s\"",
                      path->text);
        return ingot_hint(self->scope, "give its path from the project's root");
    }
    INGOT_TRY(text_file_read(self->scope, self->request->directory, path->text, &text));
    INGOT_TRY(used != NULL ? reuse_render(self, used, &text, start) : INGOT_OK);
    INGOT_TRY(tokens_expand(&made->flowgroup->tokens, &text, start));
    made->piece->sql = fusion_text(self->scope, text, start);
    return INGOT_OK;
}

static ingot_status read_query(translation *self, action *made, const used_template *used)
{
    ingot_scope *scope = self->scope;
    const ingot_value *source = ingot_get(made->fields, "source");
    if (ingot_is(source, "type", "delta")) {
        return INGOT_OK; /* Its query is made once its engine is known. */
    }
    const ingot_value *holder = made->target != NULL                     ? made->target
                                : ingot_is(made->fields, "type", "load") ? source
                                                                         : made->fields;
    const ingot_value *sql = ingot_get(holder, "sql");
    const ingot_value *path = ingot_get(holder, "sql_path");
    const ingot_values views = tree_items(scope, made->kind != ACTION_VIEW ? source : NULL);
    if ((sql != NULL) + (path != NULL) + (views.count > 0) != 1) {
        return ingot_fail_at(scope, made->piece->place, "invalid_option",
                             "action \"%s\" needs exactly one of %s", made->name,
                             made->kind == ACTION_VIEW ? "\"sql\" and \"sql_path\""
                                                       : "\"sql\", \"sql_path\" and \"source\"");
    }
    if (path != NULL) {
        return read_sql_file(self, made, used, path);
    }
    if (sql != NULL) {
        made->piece->sql = fusion_text(scope, sql->text, place_inside(sql));
        return INGOT_OK;
    }
    if (views.count > 1) {
        translation_ignore(self, views.items[1]->place,
                           "every source after the first, as in Lakehouse Plumber");
    }
    made->passes_through = true;
    made->piece->sql = template_of_text(
        scope, ingot_sql(scope, "SELECT * FROM %s", views.items[0]->text), views.items[0]->place);
    return INGOT_OK;
}

static void read_rules(translation *self, action *made)
{
    ingot_scope *scope = self->scope;
    const ingot_value *file =
        ingot_get(made->target != NULL ? made->target : made->fields, "expectations_file");
    if (file == NULL ||
        !expectations_read(scope, self->request->directory, file, &made->rules, self->found)) {
        return;
    }
    if (expectations_check_names(scope, &made->rules) != INGOT_OK) {
        scope->error->message = ingot_format(scope, "%s (LHP-VAL-071)", scope->error->message);
        translation_check(self, INGOT_FAILED);
    }
    for (size_t i = 0; i < made->rules.count; i++) {
        ingot_expectation *rule = INGOT_NEW(scope, ingot_expectation);
        *rule = *made->rules.items[i];
        translation_check(self,
                          tokens_expand(&made->flowgroup->tokens, &rule->expression, rule->place));
        made->rules.items[i] = rule;
    }
}

void action_read(translation *self, flowgroup *owner, const used_template *used,
                 ingot_value *fields)
{
    ingot_scope *scope = self->scope;
    const bool is_test = ingot_is(fields, "type", "test");
    if (is_test && !ingot_get_boolean(self->request->arguments, "include_tests", false)) {
        translation_ignore(self, fields->place,
                           "test actions, which \"ingot build --include-tests\" runs");
        return;
    }
    if (!tokens_apply(&owner->tokens, fields) ||
        !translation_check(self, check_supported(self, fields))) {
        return;
    }
    action *made = INGOT_NEW(scope, action);
    *made = (action){.kind = is_test ? ACTION_TEST : ACTION_VIEW,
                     .name = ingot_get_text(fields, "name", "unnamed"),
                     .fields = fields,
                     .flowgroup = owner,
                     .carried = ingot_new_value(scope, INGOT_MAPPING),
                     .gates = ingot_new_value(scope, INGOT_MAPPING)};
    if (!is_test && !check_fields(self, made)) {
        return;
    }
    made->piece = piece_new(scope, ingot_get_text(fields, "target", made->name),
                            ingot_place_of(fields, "name"), made);
    if (!is_test) {
        translation_check(self, read_query(self, made, used));
        read_rules(self, made);
    }
    INGOT_PUSH(scope, owner->actions, made);
}
