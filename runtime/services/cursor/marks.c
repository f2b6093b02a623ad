#include "services/cursor/marks.h"

#include "connection/own_dialect.h"
#include "execute/job.h"
#include "execute/versions/open_transactions.h"
#include "services/calendar.h"
#include "services/cursor/binding.h"
#include "state/ownership.h"

/* SQL for what lies beyond the finite values on one side; NULL if the type has no such value. NaN
 * sorts above every number. */
static const char *infinity_of(ingot_scope *scope, const ingot_column *column, bool above)
{
    if (calendar_holds(column) && !ingot_dialect_has(scope->dialect, INGOT_FINITE_TIMES)) {
        return ingot_literal(scope, column, above ? "infinity" : "-infinity");
    }
    if (column->family == INGOT_FAMILY_FLOAT) {
        return ingot_literal(scope, column, above ? "Infinity" : "-Infinity");
    }
    return column->family != INGOT_FAMILY_DECIMAL ? NULL : above ? "1e38" : "-1e38";
}

const char *marks_between(ingot_scope *scope, const ingot_column *column, const char *value,
                          const char *low, const char *high)
{
    const char *least = low != NULL ? low : infinity_of(scope, column, false);
    const char *limit = high != NULL ? high : infinity_of(scope, column, true);
    ingot_buffer sql = ingot_new_buffer(scope);
    if (least != NULL) {
        ingot_append_sql(&sql, "%s %s %s", value, low != NULL ? ">=" : ">", least);
    }
    if (limit != NULL) {
        ingot_separate(&sql, " AND ");
        ingot_append_sql(&sql, "%s < %s", value, limit);
    }
    return sql.length > 0 ? sql.text : ingot_sql(scope, "%s IS NOT NULL", value);
}

const char *marks_finite(ingot_scope *scope, const ingot_column *column, const char *value)
{
    return marks_between(scope, column, value, NULL, NULL);
}

const char *marks_stray(ingot_scope *scope, const ingot_column *column, const char *value,
                        bool below, bool above)
{
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append_sql(&sql, "%s IS NULL", value);
    if (below && infinity_of(scope, column, false) != NULL) {
        ingot_append_sql(&sql, " OR %s <= %s", value, infinity_of(scope, column, false));
    }
    if (above && infinity_of(scope, column, true) != NULL) {
        ingot_append_sql(&sql, " OR %s >= %s", value, infinity_of(scope, column, true));
    }
    return sql.text;
}

const char *marks_greatest(ingot_scope *scope, const char *from, const ingot_column *column,
                           const char *limit)
{
    const char *value = ingot_sql(scope, "%I", column->name);
    const char *counts = marks_finite(scope, column, value);
    if (limit != NULL) {
        counts = ingot_sql(scope, "%s AND %s <= %s", counts, value, limit);
    }
    /* Some types that have an order have no MAX. */
    return calendar_holds(column) || column->family == INGOT_FAMILY_INTEGER
               ? ingot_sql(scope, "SELECT MAX(%s) AS greatest FROM %s AS track WHERE %s", value,
                           from, counts)
               : ingot_sql(scope,
                           "SELECT (SELECT %s FROM %s AS track WHERE %s ORDER BY %s DESC LIMIT 1)"
                           " AS greatest",
                           value, from, counts, value);
}

const char *marks_clock(ingot_scope *scope, const ingot_column *column, int64_t clock)
{
    if (!calendar_holds(column)) {
        return NULL;
    }
    return calendar_instant(
        scope, clock, column->family == INGOT_FAMILY_DATE ? "DATE" : calendar_type(scope, column));
}

ingot_status marks_read(ingot_ctx *ctx, const ingot_relation *relation, const ingot_column *column,
                        const char **mark)
{
    const ingot_rows *rows = NULL;
    ingot_connection *connection =
        relation->kind == INGOT_QUERY ? ctx->query_adapter : ctx->adapter;
    const ingot_dialect *own = connection_use_dialect(connection);
    const char *sql = marks_greatest(ctx->scope, relation->sql, column, NULL);
    ingot_use_dialect(ctx->scope, own);
    INGOT_TRY(ingot_query(connection, sql, &rows));
    *mark = ingot_cell(rows, 0, 0);
    return INGOT_OK;
}

const char *marks_is_stray(ingot_ctx *ctx, const ingot_column *column)
{
    return marks_stray(ctx->scope, column, ingot_sql(ctx->scope, "%I", column->name), true, true);
}

ingot_status marks_rows_past(ingot_ctx *ctx, const ingot_column *column, const char *mark,
                             bool inclusive, const char **sql)
{
    const char *stored = NULL;
    *sql = ctx->sql;
    if (mark == NULL) {
        return INGOT_OK;
    }
    const ingot_dialect *own = connection_use_dialect(ctx->query_adapter);
    const ingot_status status = cursor_stored_value(ctx, ctx->sql, column, &stored);
    if (status == INGOT_OK) {
        *sql =
            ingot_sql(ctx->scope, "SELECT * FROM %Q AS model_rows\nWHERE %s %s %s OR %s", ctx->sql,
                      stored, inclusive ? ">=" : ">", ingot_literal(ctx->scope, column, mark),
                      marks_stray(ctx->scope, column, stored, true, true));
    }
    ingot_use_dialect(ctx->scope, own);
    return status;
}

bool marks_is_shared(ingot_ctx *ctx)
{
    const job *self = job_of(ctx);
    return ownership_list_writers(ctx->scope, self->run->compiled, self->node).count > 1;
}

bool marks_was_remade(ingot_ctx *ctx)
{
    return ingot_get_boolean(job_of(ctx)->ledger->record, "remade", false);
}

const char *marks_is_ahead(ingot_ctx *ctx, const ingot_column *column)
{
    const char *now = marks_clock(ctx->scope, column, ctx->started_at);
    return now == NULL ? NULL : ingot_sql(ctx->scope, "%I > %s", column->name, now);
}

ingot_status marks_list_open(ingot_ctx *ctx, const ingot_column *column, const ingot_value **open)
{
    return open_transactions_list(job_of(ctx), !calendar_holds(column), open);
}
