#include "formats/lakehouse/spark.h"

#include "base/text.h"
#include "sql/place.h"

/* A view runs where its flowgroup first writes. */
static const char *catalog_of(const action *subject)
{
    const action_list *siblings = &subject->flowgroup->actions;
    const action *writer = subject;
    for (size_t i = 0; i < siblings->count && writer->kind != ACTION_WRITE; i++) {
        writer = siblings->items[i];
    }
    return ingot_get_text(writer->target, "catalog", NULL);
}

static ingot_status refuse_streams(translation *self, const sql_template *sql)
{
    const mention_list mentions = mentions_find(self->scope, sql->text);
    for (size_t i = 0; i < mentions.count; i++) {
        const mention *name = &mentions.items[i];
        if (name->is_call && name->parts.count == 1 &&
            ingot_equal(name->parts.items[0], "stream")) {
            return translation_refuse(self, template_place(sql, name->offset), "stream(...)",
                                      "a materialized view reads all rows: name the table alone");
        }
    }
    return INGOT_OK;
}

ingot_status spark_translate_query(translation *self, action *subject)
{
    const sql_template *written = subject->piece->sql;
    INGOT_TRY(refuse_streams(self, written));
    INGOT_TRY(dialect_translate(self, subject->dialects, FORM_QUERY, &subject->piece->sql));
    subject->is_translated |= subject->piece->sql != written;
    return INGOT_OK;
}

ingot_status spark_translate_items(translation *self, action *subject, ingot_place place,
                                   const char **text)
{
    const char *written = *text;
    INGOT_TRY(dialect_translate_items(self, subject->dialects, place, text));
    subject->is_translated |= !ingot_equal(*text, written);
    return INGOT_OK;
}

static ingot_status translate_list(translation *self, action *subject, const ingot_value *mapping,
                                   const char *key, ingot_names *list)
{
    *list = ingot_get_names(self->scope, mapping, key);
    for (size_t i = 0; i < list->count; i++) {
        INGOT_TRY(
            spark_translate_items(self, subject, ingot_place_of(mapping, key), &list->items[i]));
    }
    return INGOT_OK;
}

/* A `delta` load reads a table, of whatever kind the engine has. */
static ingot_status make_table_query(translation *self, action *load, const ingot_value *source)
{
    static const char *const parts[] = {"catalog", "schema", "table"};
    ingot_scope *scope = self->scope;
    ingot_buffer table = ingot_new_buffer(scope);
    for (size_t i = ingot_get(source, "schema") == NULL; i < INGOT_COUNT(parts); i++) {
        if (ingot_get(source, parts[i]) != NULL) {
            ingot_separate(&table, ".");
            ingot_append_sql(&table, "%I", text_lower(scope, ingot_get_text(source, parts[i], "")));
        }
    }
    ingot_names columns = {0};
    ingot_names filters = {0};
    INGOT_TRY(translate_list(self, load, source, "select_columns", &columns));
    INGOT_TRY(translate_list(self, load, source, "where_clause", &filters));
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append_sql(&sql, "SELECT %s FROM %s",
                     columns.count > 0 ? ingot_join(scope, &columns, ", ") : "*", table.text);
    for (size_t i = 0; i < filters.count; i++) {
        ingot_append_sql(&sql, i == 0 ? "\nWHERE %Q" : " AND %Q", filters.items[i]);
    }
    load->piece->sql = template_of_text(scope, sql.text, ingot_place_of(source, "table"));
    return INGOT_OK;
}

ingot_status spark_translate(const name_space *names, action *subject)
{
    translation *self = names->translation;
    subject->dialects =
        (dialect_pair){dialect_choose(self, NULL, "spark"),
                       dialect_of_connection(self, names_connection(names, catalog_of(subject)))};
    for (size_t i = 0; i < subject->rules.count; i++) {
        ingot_expectation *rule = (ingot_expectation *)subject->rules.items[i];
        INGOT_TRY(spark_translate_items(self, subject, rule->place, &rule->expression));
    }
    if (subject->kind == ACTION_TEST) {
        return INGOT_OK;
    }
    const ingot_value *source = ingot_get(subject->fields, "source");
    return ingot_is(source, "type", "delta") ? make_table_query(self, subject, source)
                                             : spark_translate_query(self, subject);
}

ingot_status spark_check_engines(ingot_scope *scope, const action *reader)
{
    piece_list upstream = {0};
    INGOT_TRY(piece_find_upstream(scope, reader->piece, &upstream));
    for (size_t i = 0; i < upstream.count; i++) {
        const action *other = upstream.items[i]->owner;
        if (other == NULL || ingot_equal(other->dialects.to, reader->dialects.to)) {
            continue;
        }
        /* A view runs where its reader does, and a test where the table that it judges is. */
        const bool is_fused = upstream.items[i]->reference == NULL;
        const action *moved = is_fused ? other : reader->kind == ACTION_TEST ? reader : NULL;
        if (moved != NULL && moved->is_translated) {
            ingot_fail_at(scope, moved->piece->place, "other_dialect",
                          "action \"%s\" was translated for %s, and would run on another kind of "
                          "engine",
                          moved->name, moved->dialects.to);
            return ingot_hint(scope,
                              "put it, or a copy, in a flowgroup that writes only where the "
                              "action at %s does",
                              place_format(scope, (is_fused ? reader : other)->piece->place));
        }
    }
    return INGOT_OK;
}
