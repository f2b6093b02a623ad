/*
 * A SQL function is a macro. DuckDB gives a macro's arguments no types in files of older formats,
 * so one that takes numbers is two macros: the first widens them, and passes them to the second.
 */
#include "catalog/types.h"

#include "change/alter.h"
#include <ingot/tokens.h>

/* COALESCE gives a type that holds both of its sides, where a cast could round. No number is made a
 * float or given a scale, since that would change results and not just make room for them. */
static const char *widen_argument(ingot_scope *scope, const ingot_column *argument)
{
    const duckdb_type type = duckdb_read_type(scope, argument->type);
    const bool is_fractional = type.family == INGOT_FAMILY_DECIMAL ||
                               type.family == INGOT_FAMILY_FLOAT ||
                               ingot_word_in(type.base, "REAL FLOAT4 FLOAT8") ||
                               ingot_equal(type.base, "DOUBLE PRECISION");
    if (type.depth > 0 || (!is_fractional && type.family != INGOT_FAMILY_INTEGER)) {
        return NULL;
    }
    return ingot_sql(scope, "COALESCE(%I, CAST(NULL AS %s))", argument->name,
                     is_fractional ? "BIGINT" : argument->type);
}

static const char *write_result(ingot_scope *scope, const ingot_function *function)
{
    const duckdb_type result = duckdb_read_type(scope, function->returns);
    const char *value = function->expression;
    if (INGOT_HAS(function, check) && function->check != NULL) {
        value = ingot_sql(scope, "list_transform([%Q], lambda " INGOT_RESULT ": %s)[1]", value,
                          function->check);
    }
    /* A cast to a bare NUMERIC would round. */
    return ingot_sql(scope,
                     result.family == INGOT_FAMILY_DECIMAL && result.size == 0
                         ? "COALESCE(%Q, CAST(NULL AS %s))"
                         : "CAST(%Q AS %s)",
                     value, function->returns);
}

/* Replacing a macro drops all its overloads. Release 0.1 kept no record of its macros, so they are
 * known by their form: one overload, which is a cast. */
static ingot_status require_no_foreign_macro(ingot_connection *connection,
                                             const ingot_function *function)
{
    const ingot_rows *macros = NULL;
    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(connection->scope,
                  "SELECT starts_with(macro_definition, 'CAST(') FROM duckdb_functions()\n"
                  "WHERE database_name = current_database() AND function_type = 'macro'\n"
                  "  AND NOT internal AND lower(schema_name) = lower(%L)\n"
                  "  AND lower(function_name) = lower(%L)",
                  function->name->schema, function->name->name),
        &macros));
    const bool is_foreign =
        macros->count > 1 || (macros->count == 1 && !ingot_equal(ingot_cell(macros, 0, 0), "t"));
    return is_foreign ? ingot_refuse_overwriting(connection->scope, function) : INGOT_OK;
}

ingot_status duckdb_define_function(ingot_connection *connection, const ingot_function *function)
{
    static const char create[] = "CREATE OR REPLACE MACRO %s(%N) AS %s";
    ingot_scope *scope = connection->scope;
    const ingot_names names = ingot_column_names(scope, &function->arguments);
    const char *body = write_result(scope, function);
    ingot_buffer passed = ingot_new_buffer(scope);
    bool widens = false;

    if (function->spares_others) {
        INGOT_TRY(require_no_foreign_macro(connection, function));
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *widened = widen_argument(scope, function->arguments.items[i]);
        widens |= widened != NULL;
        ingot_separate(&passed, ", ");
        ingot_append(&passed, widened != NULL ? widened : ingot_sql(scope, "%I", names.items[i]));
    }
    if (widens) {
        const char *inner = ingot_sql(scope, "%I.%I", function->name->schema,
                                      ingot_format(scope, "%s__ingot_body", function->name->name));
        ingot_queue(connection, ingot_sql(scope, create, inner, &names, body));
        body = ingot_sql(scope, "%s(%s)", inner, passed.text);
    }
    ingot_queue(connection, ingot_sql(scope, create, function->name->sql, &names, body));
    return INGOT_OK;
}
