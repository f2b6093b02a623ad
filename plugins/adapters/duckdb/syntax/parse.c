#include "syntax/parse.h"

#include "session/names.h"
#include "session/session.h"
#include "syntax/converter.h"

/* With these a macro may hold a window, read a table, or stand for several columns. */
#define OPAQUE_WORDS "over select from columns unnest unlist"

static const char macros_query[] =
    "SELECT function_name, macro_definition FROM system.main.duckdb_functions() WHERE NOT internal";

static bool is_opaque(const duckdb_converter *self, const char *definition)
{
    if (definition == NULL) {
        return true;
    }
    for (ingot_token token = ingot_first_token(self->scope, definition);
         token.kind != INGOT_TOKEN_END; token = ingot_token_after(self->scope, token)) {
        const char *name = ingot_token_name(self->scope, token);
        const duckdb_macro *called =
            duckdb_find_macro(self, name != NULL ? name : ingot_token_text(self->scope, token));
        if (ingot_word_in(name, OPAQUE_WORDS) || (called != NULL && called->opaque)) {
            return true;
        }
    }
    return false;
}

/* Macros of one name count as one, whatever their schemas and parameters. */
static void judge_macros(duckdb_converter *self, const ingot_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        ingot_map_put(self->scope, self->macros, duckdb_fold(self->scope, ingot_cell(rows, i, 0)),
                      INGOT_NEW(self->scope, duckdb_macro));
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < rows->count; i++) {
            duckdb_macro *macro = duckdb_find_macro(self, ingot_cell(rows, i, 0));
            if (!macro->opaque && is_opaque(self, ingot_cell(rows, i, 1))) {
                macro->opaque = changed = true;
            }
        }
    }
}

/* Listing the functions takes far longer than parsing, so it is skipped for a query that calls
 * none. */
static ingot_status find_macros(ingot_connection *connection, const char *json,
                                duckdb_converter *converter)
{
    if (strstr(json, "\"function_name\"") == NULL) {
        return INGOT_OK;
    }
    const ingot_rows *rows = NULL;
    INGOT_TRY(ingot_query(connection, macros_query, &rows));
    judge_macros(converter, rows);
    return INGOT_OK;
}

ingot_status duckdb_parse(ingot_connection *connection, const char *query, ingot_value **tree)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = NULL;
    *tree = NULL;
    INGOT_TRY(
        ingot_query(connection,
                    ingot_sql(scope,
                              "SELECT system.main.json_serialize_sql(%L, skip_null := true),\n"
                              "       system.main.current_setting('TimeZone')",
                              query),
                    &rows));

    /* A tree may be too deep to read, or hold a number that JSON has not. */
    ingot_error *earlier = scope->error;
    ingot_value *parsed = NULL;
    const char *json = ingot_cell(rows, 0, 0);
    if (ingot_from_json(scope, json, &parsed) != INGOT_OK) {
        scope->error = earlier;
        return INGOT_OK;
    }
    const ingot_values statements = ingot_get_items(parsed, "statements");
    if (statements.count != 1) {
        return INGOT_OK;
    }
    duckdb_converter converter = {scope, ingot_new_map(scope)};
    INGOT_TRY(find_macros(connection, json, &converter));
    *tree = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, *tree, "query",
              duckdb_convert_query(&converter, ingot_get(statements.items[0], "node")));
    ingot_put_text(scope, *tree, "zone", ingot_cell(rows, 0, 1));
    ingot_put_flag(scope, *tree, "reads_aliases", true);
    return INGOT_OK;
}
