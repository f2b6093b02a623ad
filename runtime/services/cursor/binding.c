#include "services/cursor/binding.h"

#include <strings.h>

#include "execute/query/evolution.h"
#include "services/calendar.h"
#include "services/cursor/axis.h"

/* One past the greatest BIGINT must still be a value. */
#define WIDE_INTEGER "DECIMAL(38, 0)"

static bool holds_numbers(const ingot_column *column)
{
    return column->family == INGOT_FAMILY_INTEGER || column->family == INGOT_FAMILY_DECIMAL;
}

ingot_status cursor_require_fit(ingot_scope *scope, const cursor_binding *binding,
                                const ingot_column *column, ingot_place place)
{
    if (binding->integer ? holds_numbers(column) : calendar_holds(column)) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, place, "invalid_type", "cursor column \"%s\" is %s, not %s", column->name,
                  column->type, binding->integer ? "an integer" : "a timestamp or a date");
    return ingot_hint(scope, "cast it, or name another column or `cursor_type`");
}

int32_t cursor_coarser(int32_t one, int32_t other)
{
    return ingot_grain_length(one) >= ingot_grain_length(other) ? one : other;
}

int32_t cursor_finest(const ingot_column *column)
{
    return !calendar_holds(column)               ? INGOT_GRAIN_NONE
           : column->family == INGOT_FAMILY_DATE ? INGOT_GRAIN_DAY
                                                 : INGOT_GRAIN_SECOND;
}

ingot_status cursor_bind_output(ingot_ctx *ctx, const ingot_cursor *cursor,
                                const ingot_columns *columns, cursor_binding *binding)
{
    ingot_scope *scope = ctx->scope;
    const ingot_column *column = NULL;
    INGOT_TRY(
        ingot_require_column(scope, columns, cursor->column, "cursor", cursor->place, &column));
    const bool integer = cursor->type == INGOT_CURSOR_INFERRED
                             ? holds_numbers(column)
                             : cursor->type == INGOT_CURSOR_INTEGER;
    int64_t count = 0;
    const int32_t chosen = cursor->grain != INGOT_GRAIN_NONE
                               ? cursor->grain
                               : ingot_grain_of(cursor->batch_size.duration, &count);
    *binding = (cursor_binding){.cursor = INGOT_CLONE(scope, ingot_cursor, cursor),
                                .column = column,
                                .stored = ingot_sql(scope, "%I", column->name),
                                .integer = integer,
                                .clocks_change = strcasecmp(ctx->settings->timezone, "UTC") != 0,
                                .grain = integer ? INGOT_GRAIN_NONE
                                                 : cursor_coarser(chosen, cursor_finest(column)),
                                .type = integer ? WIDE_INTEGER : calendar_type(ctx->scope, column)};
    return cursor_require_fit(scope, binding, column, cursor->place);
}

static ingot_status describe_uncast(ingot_ctx *ctx, const char *sql, ingot_columns *columns)
{
    if (ctx->query_adapter != ctx->adapter) {
        return ctx->query_adapter->engine->describe(ctx->query_adapter, sql, columns);
    }
    const ingot_relation *query = NULL;
    INGOT_TRY(ingot_inspect(ctx, evolution_query(ctx->scope, sql, -1), &query));
    *columns = query->columns;
    return INGOT_OK;
}

/* A date compares as its midnight does. DuckDB even fails to compare such a cast with infinity. */
static bool compares_alike(const ingot_column *given, const ingot_column *stored)
{
    if (given->family != stored->family) {
        return given->family == INGOT_FAMILY_DATE && stored->family == INGOT_FAMILY_TIMESTAMP;
    }
    return ingot_equal(given->type, stored->type) || given->family == INGOT_FAMILY_INTEGER ||
           given->family == INGOT_FAMILY_TEXT;
}

ingot_status cursor_stored_value(ingot_ctx *ctx, const char *sql, const ingot_column *column,
                                 const char **value)
{
    const ingot_column *declared = ingot_find_column(&ctx->declared_columns, column->name);
    ingot_columns columns = {0};
    *value = ingot_sql(ctx->scope, "%I", column->name);
    if (declared == NULL || declared->type == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(describe_uncast(ctx, sql, &columns));
    /* A cast that changes no value would only keep an index from serving the condition. */
    const ingot_column *given = ingot_find_column(&columns, column->name);
    if (given != NULL && !compares_alike(given, column)) {
        *value = ingot_sql(ctx->scope, "CAST(%s AS %s)", *value, declared->type);
    }
    return INGOT_OK;
}

const char *cursor_output(ingot_scope *scope, const cursor_binding *binding, const char *query)
{
    return ingot_sql(scope, "(SELECT %s AS %I FROM %Q AS model_rows)", binding->stored,
                     binding->column->name, query);
}

const char *cursor_of_track(ingot_scope *scope, const cursor_binding *binding,
                            const cursor_track *track, const char *value)
{
    return track->proved == NULL ? cursor_convert(scope, binding, track->column, value)
                                 : cursor_convert(scope, binding, binding->column,
                                                  proof_cursor_of(scope, track->proved, value));
}

bool cursor_waits_for_slowest(const cursor_binding *binding)
{
    const ingot_cursor *cursor = binding->cursor;
    size_t watermarks = 0;
    for (size_t i = 0; i < cursor->inputs.count; i++) {
        watermarks += cursor->inputs.items[i]->watermark;
    }
    return watermarks > 1 && !cursor->follows_fastest && !cursor->follows_clock;
}
