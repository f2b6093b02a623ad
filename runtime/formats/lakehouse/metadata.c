#include "formats/lakehouse/metadata.h"

#include <ingot/tokens.h>

#include "base/text.h"
#include "formats/lakehouse/spark.h"
#include "sql/lexer.h"
#include "sql/literal.h"

/* These columns apply in a project that defines none. */
static const char built_in_columns[] =
    "{\"_ingestion_timestamp\": {\"expression\": \"F.current_timestamp()\"},"
    " \"_source_file\": {\"expression\": \"F.input_file_name()\", \"applies_to\": \"view\"},"
    " \"_pipeline_run_id\": {\"expression\": \"F.lit(spark.conf.get('pipelines.id'))\"},"
    " \"_pipeline_name\": {\"expression\": \"F.lit('${pipeline_name}')\"},"
    " \"_flowgroup_name\": {\"expression\": \"F.lit('${flowgroup_name}')\"}}";

/* The text of a Python string without escapes, or NULL. */
static const char *unquote(ingot_scope *scope, const char *argument)
{
    const size_t length = strlen(argument);
    const bool is_string = length >= 2 && strchr("'\"", argument[0]) != NULL &&
                           strchr(argument + 1, argument[0]) == argument + length - 1 &&
                           strchr(argument, '\\') == NULL;
    return is_string ? ingot_copy_bytes(scope, argument + 1, length - 2) : NULL;
}

/* Translates one call of a PySpark function to SQL, or returns NULL. `is_spark` is set for F.expr,
 * whose SQL is the user's and may need translating. */
static const char *to_sql(ingot_scope *scope, const char *expression, bool *is_spark)
{
    expression += text_starts_with(expression, "F.") ? strlen("F.") : 0;
    const char *open = strchr(expression, '(');
    if (open == NULL || !text_ends_with(open, ")")) {
        return NULL;
    }
    const char *function = ingot_copy_bytes(scope, expression, (size_t)(open - expression));
    const char *argument = ingot_copy_bytes(scope, open + 1, strlen(open) - 2);
    const char *string = unquote(scope, argument);
    if (argument[0] == '\0') {
        return ingot_equal(function, "current_timestamp") || ingot_equal(function, "now") ? "now()"
               : ingot_equal(function, "current_date") ? "CURRENT_DATE"
               : ingot_equal(function, "current_user") ? "CAST(CURRENT_USER AS TEXT)"
                                                       : NULL;
    }
    if (ingot_equal(function, "lit") && string == NULL) {
        ingot_value *constant = ingot_new_text(scope, text_lower(scope, argument));
        literal_infer_type(constant);
        return constant->type != INGOT_TEXT ? constant->text : NULL;
    }
    if (string == NULL || strstr(string, "_metadata.") != NULL) {
        return NULL;
    }
    *is_spark = ingot_equal(function, "expr");
    return ingot_equal(function, "lit")   ? ingot_sql(scope, "CAST(%L AS TEXT)", string)
           : ingot_equal(function, "col") ? ingot_sql(scope, "%I", text_lower(scope, string))
           : *is_spark                    ? ingot_sql(scope, "%Q", string)
                                          : NULL;
}

/* Whether the outermost select list has an item that ends in `last`, a column's name or a star. */
static bool selects(ingot_scope *scope, const sql_template *sql, const char *last)
{
    bool in_list = false;
    for (ingot_scanner at = ingot_scan(scope, sql->text); ingot_scanning(&at); ingot_advance(&at)) {
        if (at.depth == 0 && in_list && ingot_at(&at, ", from")) {
            if (token_is(at.previous, last)) {
                return true;
            }
            in_list = ingot_at(&at, ",");
        }
        in_list |= at.depth == 0 && ingot_at(&at, "select");
    }
    return false;
}

/* Spark replaces a column of the same name, and SQL would repeat it. */
static void inherit(ingot_scope *scope, action *subject)
{
    const piece *made = subject->piece;
    for (size_t i = 0; i < made->inputs.count; i++) {
        const action *input = made->inputs.items[i]->owner;
        for (size_t j = 0; input != NULL && j < input->carried->items.count; j++) {
            const ingot_value *column = input->carried->items.items[j];
            if (selects(scope, made->sql, "*") || selects(scope, made->sql, column->key)) {
                ingot_put(scope, subject->carried, column->key, column);
            }
        }
    }
}

static bool applies(ingot_scope *scope, const ingot_value *column, const action *selector,
                    bool is_built_in)
{
    const bool is_write = selector->kind == ACTION_WRITE;
    const ingot_names kinds = ingot_get_names(scope, column, "applies_to");
    return ingot_get_boolean(column, "enabled", true) &&
           (kinds.count == 0 ? is_write || is_built_in
                             : ingot_contains(&kinds, is_write ? "materialized_view" : "view"));
}

/* Leaves `sql` NULL for a column that does not apply to the action. */
static ingot_status find_column(translation *self, const ingot_value *manifest,
                                const action *selector, action *subject, const ingot_value *name,
                                const char **sql)
{
    ingot_scope *scope = self->scope;
    ingot_value *columns =
        (ingot_value *)ingot_get(ingot_get(manifest, "operational_metadata"), "columns");
    const bool is_built_in = columns == NULL;
    INGOT_TRY(is_built_in ? ingot_from_json(scope, built_in_columns, &columns) : INGOT_OK);
    const ingot_value *column = ingot_get(columns, name->text);
    if (column == NULL) {
        ingot_fail_at(scope, name->place, "unknown_column",
                      "lhp.yaml has no operational metadata column \"%s\"", name->text);
        const ingot_names names = tree_keys(scope, columns);
        return ingot_suggest(scope, name->text, &names);
    }
    if (!applies(scope, column, selector, is_built_in)) {
        return INGOT_OK;
    }
    const flowgroup *group = selector->flowgroup;
    const char *expression =
        ingot_get_text(column, "expression", column->text != NULL ? column->text : "");
    expression = tree_replace_text(scope, expression, "${pipeline_name}", group->pipeline);
    expression = tree_replace_text(scope, expression, "${flowgroup_name}", group->name);
    INGOT_TRY(tokens_expand(&group->tokens, &expression, name->place));
    bool is_spark = false;
    *sql = to_sql(scope, expression, &is_spark);
    if (*sql == NULL) {
        return translation_refuse(
            self, name->place,
            ingot_format(scope, "the operational metadata column \"%s\": %s has no SQL equivalent",
                         name->text, expression),
            "define it as F.expr(\"...\") with SQL inside, or do not select it");
    }
    return is_spark ? spark_translate_items(self, subject, name->place, sql) : INGOT_OK;
}

static ingot_status add_columns(translation *self, const ingot_value *manifest,
                                const action *selector, action *subject, ingot_values names,
                                ingot_buffer *list)
{
    ingot_scope *scope = self->scope;
    for (size_t i = 0; i < names.count; i++) {
        const ingot_value *name = names.items[i];
        const char *sql = NULL;
        if (name->type == INGOT_TEXT) {
            INGOT_TRY(find_column(self, manifest, selector, subject, name, &sql));
        }
        if (sql == NULL || ingot_is(subject->carried, name->text, sql)) {
            continue;
        }
        if (ingot_get(subject->carried, name->text) != NULL) {
            return translation_refuse(
                self, name->place,
                ingot_format(scope, "a new value for \"%s\", which the input has", name->text),
                "list the query's columns without it");
        }
        ingot_put_text(scope, subject->carried, name->text, sql);
        ingot_append_sql(list, ", %s AS %I", sql, name->text);
    }
    return INGOT_OK;
}

ingot_status metadata_add(translation *self, const ingot_value *manifest, const action *selector,
                          action *subject)
{
    ingot_scope *scope = self->scope;
    inherit(scope, subject);
    if (!ingot_get_boolean(selector->fields, "operational_metadata", true)) {
        return INGOT_OK;
    }
    ingot_buffer list = ingot_new_buffer(scope);
    const ingot_values own = tree_items(scope, ingot_get(selector->fields, "operational_metadata"));
    INGOT_TRY(add_columns(self, manifest, selector, subject, selector->flowgroup->metadata, &list));
    INGOT_TRY(add_columns(self, manifest, selector, subject, own, &list));
    if (list.length == 0) {
        return INGOT_OK;
    }
    piece *made = subject->piece;
    return fusion_wrap(scope, ingot_sql(scope, "SELECT *%s\nFROM ", list.text), made->sql,
                       ingot_sql(scope, " AS %I", made->name), made->place, &made->sql);
}
