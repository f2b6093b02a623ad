#include "execute/query/function_results.h"

#include "checks/conversion.h"

/* `*column` is NULL if the engine cannot bind the expression apart from its function. */
static ingot_status describe(ingot_connection *connection, const char *sql,
                             const ingot_column **column)
{
    ingot_columns columns = {0};
    const ingot_status status = connection->engine->describe(connection, sql, &columns);
    *column = status == INGOT_OK ? columns.items[0] : NULL;
    if (status == INGOT_FAILED) {
        connection->scope->error = NULL;
        return INGOT_OK;
    }
    return status;
}

static const char *select_result(ingot_scope *scope, const ingot_function *function)
{
    ingot_buffer arguments = ingot_new_buffer(scope);
    for (size_t i = 0; i < function->arguments.count; i++) {
        const ingot_column *argument = function->arguments.items[i];
        ingot_append_sql(&arguments, ", CAST(NULL AS %s) AS %I",
                         strcasecmp(argument->type, "string") == 0 ? ingot_sql(scope, "%{text}")
                                                                   : argument->type,
                         argument->name);
    }
    return ingot_sql(scope, "SELECT %Q AS result FROM (SELECT 1 AS " INGOT_RESULT "%s) AS %I",
                     function->expression, arguments.text, function->name->name);
}

ingot_status function_results_check(job *self, ingot_function *function)
{
    ingot_scope *scope = self->ctx.scope;
    ingot_connection *connection = self->ctx.adapter;
    const ingot_column written = {.size = sizeof written, .type = function->returns};
    const ingot_column *resolved = NULL;
    const ingot_column *given = NULL;
    if (strcasecmp(function->returns, "string") == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(describe(connection, ingot_sql(scope, "SELECT CAST(NULL AS %s)", function->returns),
                       &resolved));
    if (resolved == NULL) {
        return INGOT_OK; /* the adapter's error will name the type */
    }
    INGOT_TRY(describe(connection, select_result(scope, function), &given));
    /* If the expression's type is unknown, it is checked as text, which works for any type. */
    given = given != NULL ? given
                          : INGOT_MAKE(scope, ingot_column, .type = ingot_sql(scope, "%{varchar}"),
                                       .family = INGOT_FAMILY_TEXT);
    ingot_column *wanted = INGOT_CLONE(scope, ingot_column, resolved);
    wanted->name = ingot_format(scope, "%s()", function->name->name);
    const char *check = conversion_to_result(scope, given, &written, wanted, INGOT_RESULT);
    function->check = ingot_equal(check, INGOT_RESULT) ? NULL : check;
    return INGOT_OK;
}
