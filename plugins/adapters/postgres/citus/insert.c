/* Inserts rows into a table that may be distributed, without losing any. */
#include "catalog/catalog.h"
#include "citus/distribution.h"
#include "wire/error.h"

static ingot_status refuse_null(ingot_scope *scope, const char *column)
{
    ingot_fail(scope, "invalid_distribution", "a row has NULL in the distribution column \"%s\"",
               column);
    return ingot_hint(
        scope,
        "filter such rows out, give them a value with COALESCE, or distribute by another column");
}

/* Whether any line of the statement's plan holds one of the words, which end with NULL. */
static ingot_status plan_mentions(ingot_connection *connection, const char *sql,
                                  const char *const *words, bool *found)
{
    const ingot_rows *plan = NULL;
    INGOT_TRY(ingot_query(connection, ingot_sql(connection->scope, "EXPLAIN (COSTS OFF) %s", sql),
                          &plan));
    *found = false;
    for (size_t row = 0; row < plan->count; row++) {
        for (const char *const *word = words; *word != NULL; word++) {
            *found |= strstr(ingot_cell(plan, row, 0), *word) != NULL;
        }
    }
    return INGOT_OK;
}

/* Citus raises an error for such a row, except when the whole statement runs on the workers: it
 * then leaves the row out without a word. The column is then a distribution column of the source's
 * too, so only an outer join, a grouping set or a union can have made it NULL. */
static ingot_status check_unseen_nulls(ingot_connection *connection, const char *column,
                                       const char *insert, const char *source)
{
    static const char *const checked_by_citus[] = {"INSERT/SELECT method", NULL};
    static const char *const null_makers[] = {"Left",      "Right",  "Full", "Anti",
                                              "Aggregate", "Append", NULL};
    ingot_scope *scope = connection->scope;
    const char *query = ingot_sql(scope, "SELECT %I FROM %s AS source", column, source);
    bool found = false;

    INGOT_TRY(plan_mentions(connection, insert, checked_by_citus, &found));
    if (found) {
        return INGOT_OK;
    }
    INGOT_TRY(plan_mentions(connection, query, null_makers, &found));
    if (!found) {
        return INGOT_OK;
    }
    const ingot_rows *rows = NULL;
    INGOT_TRY(ingot_query(connection,
                          ingot_sql(scope, "%s WHERE %I IS NULL LIMIT 1", query, column), &rows));
    return rows->count > 0 ? refuse_null(scope, column) : INGOT_OK;
}

ingot_status citus_checked_insert(ingot_connection *connection,
                                  const postgres_distribution *distribution, const char *insert,
                                  const char *source, const ingot_rows **result)
{
    ingot_scope *scope = connection->scope;
    if (distribution->column == NULL) {
        *result = ingot_queue_query(connection, insert, NULL, 0);
        return INGOT_OK;
    }
    INGOT_TRY(check_unseen_nulls(connection, distribution->column, insert, source));
    const ingot_status status = ingot_query(connection, insert, result);
    if (status == INGOT_FAILED && postgres_failed_with(scope, SQLSTATE_NULL_VALUE_NOT_ALLOWED) &&
        strstr(scope->error->message, "partition column") != NULL) {
        return refuse_null(scope, distribution->column);
    }
    return status;
}
