#include "services/changes/loss.h"

#include <stdlib.h>

#include "base/text.h"
#include "services/cursor/axis.h"
#include "services/cursor/marks.h"
#include "services/cursor/reading.h"
#include "services/write/keys.h"

enum { ROWS, PERIODS, FIRST_PERIOD, LAST_PERIOD };

static int64_t count_in(const ingot_rows *rows, size_t column)
{
    return strtoll(ingot_cell(rows, 0, column), NULL, 10);
}

/* Keys are compared as the table stores them. */
static const char *lost_keys(ingot_ctx *ctx, const ingot_columns *keys, const char *query)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer values = ingot_new_buffer(scope);
    for (size_t i = 0; i < keys->count; i++) {
        const ingot_column *key = keys->items[i];
        ingot_separate(&values, ", ");
        ingot_append_sql(&values, "CAST(%I AS %s) AS %I", key->name, key->type, key->name);
    }
    const keyset matched = {*keys, ingot_column_names(scope, keys)};
    return ingot_sql(scope,
                     "SELECT COUNT(*) FROM %s AS target\n"
                     "WHERE NOT EXISTS (\n"
                     "    SELECT 1 FROM (SELECT %s FROM %Q AS model_rows) AS source WHERE %s)",
                     ctx->existing->sql, values.text, query,
                     keys_match(ctx, &matched, "target", "source"));
}

static ingot_status find_lost_rows(ingot_ctx *ctx, const ingot_window *window, const char **loss)
{
    ingot_scope *scope = ctx->scope;
    ingot_columns keys = {0};
    const ingot_rows *lost = NULL;
    const char *query = ctx->sql;
    if (window != NULL) {
        INGOT_TRY(ingot_render_window(ctx, window, &query));
    }
    for (size_t i = 0; i < ctx->unique_key.count; i++) {
        const ingot_column *key =
            ingot_find_column(&ctx->existing->columns, ctx->unique_key.items[i]);
        if (key != NULL) {
            INGOT_PUSH(scope, keys, key);
        }
    }
    const char *fewer = ingot_sql(scope,
                                  "SELECT (SELECT COUNT(*) FROM %s AS target)\n"
                                  "    - (SELECT COUNT(*) FROM %Q AS model_rows)",
                                  ctx->existing->sql, query);
    INGOT_TRY(
        ingot_query(ctx->adapter, keys.count > 0 ? lost_keys(ctx, &keys, query) : fewer, &lost));
    *loss =
        count_in(lost, ROWS) > 0 ? text_plural(scope, count_in(lost, ROWS), "stored row") : NULL;
    return INGOT_OK;
}

/* A second or a minute may hold a single row, which a new filter is free to take away. */
static int32_t period_of(const cursor_binding *binding)
{
    return binding->integer ||
                   ingot_grain_length(binding->grain) >= ingot_grain_length(INGOT_GRAIN_HOUR)
               ? binding->grain
               : INGOT_GRAIN_DAY;
}

/* The whole periods that a stretch touches. */
static const char *touched(ingot_scope *scope, const cursor_binding *binding, const char *start,
                           const char *end)
{
    const int32_t period = period_of(binding);
    return marks_between(
        scope, binding->column, ingot_sql(scope, "%I", binding->column->name),
        start == NULL ? NULL
                      : cursor_floor(scope, binding, period, cursor_value(scope, binding, start)),
        end == NULL ? NULL
                    : cursor_ceiling(scope, binding, period, cursor_value(scope, binding, end)));
}

/* The rows of `from` that pass `filter`, by period, each with whether it is `replaced`. */
static const char *by_period(ingot_ctx *ctx, const cursor_binding *binding, const char *from,
                             const char *filter, const char *replaced)
{
    ingot_scope *scope = ctx->scope;
    const char *value = ingot_sql(scope, "%I", binding->column->name);
    return ingot_sql(scope,
                     "SELECT %s AS period, CASE WHEN %s THEN 1 ELSE 0 END AS replaced\n"
                     "        FROM %s AS each_row WHERE %s",
                     cursor_floor(scope, binding, period_of(binding),
                                  cursor_convert(scope, binding, binding->column, value)),
                     replaced, from, filter);
}

/* A number that one row has is an identifier, and no period, unless the query's rows start after
 * it. */
static ingot_status counts_as_period(ingot_ctx *ctx, const cursor_binding *binding,
                                     const char **sql)
{
    const char *whole = NULL;
    *sql = "TRUE";
    if (binding->integer) {
        INGOT_TRY(reading_render_widest(ctx, binding, &whole));
        *sql = ingot_sql(ctx->scope,
                         "(held > 1 OR COALESCE(period < (SELECT MIN(%I) FROM %s AS given), TRUE))",
                         binding->column->name, cursor_output(ctx->scope, binding, whole));
    }
    return INGOT_OK;
}

static const char *name_periods(ingot_scope *scope, const cursor_binding *binding,
                                const ingot_rows *emptied)
{
    const char *unit = binding->integer ? "value" : ingot_grain_name(period_of(binding));
    const char *rows = text_plural(scope, count_in(emptied, ROWS), "stored row");
    const char *first = ingot_cell(emptied, 0, FIRST_PERIOD);
    return count_in(emptied, PERIODS) == 1
               ? ingot_format(scope, "%s, all that it has of the %s %s", rows, unit, first)
               : ingot_format(scope, "%s, all that it has of %s from %s to %s", rows,
                              text_plural(scope, count_in(emptied, PERIODS), unit), first,
                              ingot_cell(emptied, 0, LAST_PERIOD));
}

ingot_status loss_find(ingot_ctx *ctx, const ingot_window *window, const char *start,
                       const char *end, const char **loss)
{
    ingot_scope *scope = ctx->scope;
    if (window == NULL || ingot_find_column(&ctx->existing->columns, window->column) == NULL) {
        return find_lost_rows(ctx, window, loss);
    }
    const cursor_binding *binding = window->binding;
    const char *filter = touched(scope, binding, start, end);
    const ingot_window *replaced = NULL;
    const char *query = NULL;
    const char *is_period = NULL;
    const ingot_rows *emptied = NULL;
    INGOT_TRY(ingot_window_between(ctx, window, start, end, &replaced));
    INGOT_TRY(ingot_render_window(ctx, window, &query));
    INGOT_TRY(counts_as_period(ctx, binding, &is_period));
    INGOT_TRY(ingot_query(
        ctx->adapter,
        ingot_sql(scope,
                  "SELECT SUM(held), COUNT(*), MIN(period), MAX(period)\n"
                  "FROM (\n"
                  "    SELECT period, COUNT(*) AS held\n"
                  "    FROM (%s\n        UNION ALL %s) AS stacked\n"
                  "    GROUP BY period HAVING MIN(replaced) = 1\n"
                  ") AS emptied WHERE %s",
                  by_period(ctx, binding, ctx->existing->sql, filter, replaced->condition),
                  by_period(ctx, binding, cursor_output(scope, binding, query), filter, "FALSE"),
                  is_period),
        &emptied));
    *loss = count_in(emptied, PERIODS) > 0 ? name_periods(scope, binding, emptied) : NULL;
    return INGOT_OK;
}
