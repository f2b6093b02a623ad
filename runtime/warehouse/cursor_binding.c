#include "warehouse/cursor_binding.h"

#include <errno.h>
#include <ingot/writes.h>
#include <stdlib.h>

#include "base/text.h"
#include "warehouse/calendar.h"
#include "warehouse/evolution.h"

/* One past the greatest BIGINT must still be a value. */
#define WIDE_INTEGER "DECIMAL(38, 0)"

static bool holds_numbers(const ingot_column *column)
{
    return column->family == INGOT_FAMILY_INTEGER || column->family == INGOT_FAMILY_DECIMAL;
}

static bool fits(const cursor_binding *binding, const ingot_column *column)
{
    return binding->integer ? holds_numbers(column) : calendar_holds(column);
}

static ingot_status refuse_type(ingot_scope *scope, const cursor_binding *binding,
                                const ingot_column *column, ingot_place place)
{
    const char *wanted = binding->integer ? "an integer" : "a timestamp or a date";
    ingot_fail_at(scope, place, "invalid_type", "cursor column \"%s\" is %s, not %s", column->name,
                  column->type, wanted);
    return ingot_hint(scope, "cast it, or name another column or `cursor_type`");
}

static ingot_status choose_grain(ingot_scope *scope, cursor_binding *binding)
{
    const ingot_cursor *cursor = binding->cursor;
    const int32_t finest =
        binding->column->family == INGOT_FAMILY_DATE ? INGOT_GRAIN_DAY : INGOT_GRAIN_SECOND;
    int64_t count = 0;
    const int32_t batch = ingot_grain_of(cursor->batch_size.duration, &count);
    if (batch != INGOT_GRAIN_NONE && batch < finest) {
        ingot_fail_at(scope, cursor->place, "invalid_option",
                      "cursor column \"%s\" holds dates, which a batch cannot split",
                      binding->column->name);
        return ingot_hint(scope, "make `batch_size` whole days");
    }
    const int32_t chosen = cursor->grain != INGOT_GRAIN_NONE ? cursor->grain : batch;
    binding->grain = chosen > finest ? chosen : finest;
    return INGOT_OK;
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
    *binding = (cursor_binding){.cursor = cursor,
                                .column = column,
                                .stored = ingot_sql(scope, "%I", column->name),
                                .integer = integer,
                                .type = integer ? WIDE_INTEGER : calendar_type(column)};
    if (!fits(binding, column)) {
        return refuse_type(scope, binding, column, cursor->place);
    }
    return integer ? INGOT_OK : choose_grain(scope, binding);
}

/* In `plan`, an input that is still to be written comes back as NULL. */
static ingot_status inspect_input(ingot_ctx *ctx, const ingot_input *input,
                                  const ingot_relation **relation)
{
    *relation = NULL;
    if (ctx->planning && input->pending) {
        return INGOT_OK;
    }
    const ingot_relation *found = NULL;
    INGOT_TRY(ingot_inspect(ctx, input->relation, &found));
    if (found != NULL && found->kind != INGOT_ABSENT) {
        *relation = found;
    } else if (!ctx->planning) {
        ingot_fail(ctx->scope, "missing_relation", "input \"%s\" does not exist as %s", input->name,
                   input->relation->sql);
        return ingot_hint(ctx->scope, "build or load it first");
    }
    return INGOT_OK;
}

static const ingot_cursor_input *declaration_of(const ingot_cursor *cursor, const char *input)
{
    for (size_t i = 0; i < cursor->inputs.count; i++) {
        if (ingot_equal(cursor->inputs.items[i]->name, input)) {
            return cursor->inputs.items[i];
        }
    }
    return NULL;
}

static ingot_status bind_input(ingot_ctx *ctx, cursor_binding *binding, const ingot_input *input,
                               const ingot_cursor_input *declared)
{
    ingot_scope *scope = ctx->scope;
    const ingot_relation *relation = NULL;
    INGOT_TRY(inspect_input(ctx, input, &relation));
    if (relation == NULL) {
        binding->pending = true;
        return INGOT_OK;
    }
    cursor_track track = {
        .input = input->name, .from = input->relation->sql, .filtered = true, .watermark = true};
    if (declared == NULL) {
        track.column = ingot_find_column(&relation->columns, binding->cursor->column);
    } else {
        INGOT_TRY(ingot_require_column(scope, &relation->columns, declared->column, "cursor input",
                                       declared->place, &track.column));
        if (!fits(binding, track.column)) {
            return refuse_type(scope, binding, track.column, declared->place);
        }
        track.filtered = declared->filtered;
        track.watermark = declared->watermark;
    }
    if (track.column != NULL && fits(binding, track.column)) {
        INGOT_PUSH(scope, binding->tracks, track);
    }
    return INGOT_OK;
}

ingot_status cursor_bind_inputs(ingot_ctx *ctx, cursor_binding *binding)
{
    const bool declared = binding->cursor->inputs.count > 0;
    for (size_t i = 0; i < ctx->inputs.count; i++) {
        const ingot_input *input = ctx->inputs.items[i];
        const ingot_cursor_input *declaration = declaration_of(binding->cursor, input->name);
        if (!declared || declaration != NULL) {
            INGOT_TRY(bind_input(ctx, binding, input, declaration));
        }
    }
    if (!declared && binding->tracks.count != 1) {
        binding->follows_output = true;
        binding->tracks.count = 0;
        INGOT_PUSH(ctx->scope, binding->tracks,
                   (cursor_track){.column = binding->column, .watermark = true});
    }
    return INGOT_OK;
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
    if (given != NULL && !ingot_equal(given->type, column->type) &&
        (given->family != column->family ||
         (given->family != INGOT_FAMILY_INTEGER && given->family != INGOT_FAMILY_TEXT))) {
        *value = ingot_sql(ctx->scope, "CAST(%s AS %s)", *value, declared->type);
    }
    return INGOT_OK;
}

const char *cursor_output(ingot_scope *scope, const cursor_binding *binding, const char *query)
{
    return ingot_sql(scope, "(SELECT %s AS %I FROM %Q AS model_rows)", binding->stored,
                     binding->column->name, query);
}

const char *cursor_value(ingot_scope *scope, const cursor_binding *binding, const char *text)
{
    return ingot_sql(scope, "CAST(%L AS %s)", text, binding->type);
}

const char *cursor_convert(ingot_scope *scope, const cursor_binding *binding,
                           const ingot_column *column, const char *sql)
{
    return ingot_sql(
        scope, column->family == INGOT_FAMILY_DECIMAL ? "CAST(FLOOR(%s) AS %s)" : "CAST(%s AS %s)",
        sql, binding->type);
}

const char *cursor_floor(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                         const char *sql)
{
    return binding->integer ? sql
                            : ingot_sql(scope, "CAST(DATE_TRUNC(%L, %s) AS %s)",
                                        ingot_grain_name(grain), sql, binding->type);
}

const char *cursor_past_grain(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                              const char *sql)
{
    if (binding->integer) {
        return cursor_past_value(scope, binding, sql);
    }
    /* Floored again, because a day on which the clocks skip midnight starts at another hour. */
    const char *next = ingot_sql(scope, "%s + INTERVAL '1 %s'",
                                 cursor_floor(scope, binding, grain, sql), ingot_grain_name(grain));
    return cursor_floor(scope, binding, grain, next);
}

const char *cursor_past_value(ingot_scope *scope, const cursor_binding *binding, const char *sql)
{
    const char *step = binding->column->family == INGOT_FAMILY_DATE ? "INTERVAL '1 day'"
                                                                    : "INTERVAL '1 microsecond'";
    return ingot_sql(scope, "(%s + %s)", sql, binding->integer ? "1" : step);
}

const char *cursor_back(ingot_scope *scope, const cursor_binding *binding, const char *sql,
                        ingot_distance distance)
{
    if (binding->integer) {
        return ingot_sql(scope, "(%s - %D)", sql, distance.count);
    }
    const char *earlier =
        ingot_sql(scope, "%s - %s", cursor_floor(scope, binding, binding->grain, sql),
                  calendar_interval(scope, distance.duration));
    return cursor_floor(scope, binding, binding->grain, earlier);
}

static bool fits_bigint(const char *text)
{
    errno = 0;
    return text == NULL || strtoll(text, NULL, 10) == 0 || errno == 0;
}

const char *cursor_bound(ingot_scope *scope, const cursor_binding *binding, const char *text)
{
    if (binding->integer) {
        /* An index on an integer column cannot serve the wide type, so it is the last resort. */
        return fits_bigint(text) ? ingot_sql(scope, "CAST(%L AS BIGINT)", text)
                                 : cursor_value(scope, binding, text);
    }
    const char *value = cursor_value(scope, binding, text);
    return binding->column->family == INGOT_FAMILY_DATE
               ? ingot_sql(scope, "CAST(%s AS DATE)", value)
               : value;
}

const char *cursor_within(ingot_scope *scope, const ingot_window *window, const char *sql)
{
    if (window->start == NULL) {
        return "FALSE";
    }
    return ingot_sql(scope, "%s >= %s AND %s < %s", sql,
                     cursor_bound(scope, window->binding, window->start), sql,
                     cursor_bound(scope, window->binding, window->end));
}

const char *cursor_condition(ingot_scope *scope, const ingot_window *window, const char *sql)
{
    const char *within = cursor_within(scope, window, sql);
    const char *passed = window->binding->passed;
    return passed == NULL ? within : ingot_sql(scope, "%s AND %s > %s", within, sql, passed);
}

ingot_window *cursor_new_window(ingot_scope *scope, const cursor_binding *binding,
                                const char *start, const char *end)
{
    ingot_window *window = INGOT_MAKE(scope, ingot_window, .column = binding->column->name,
                                      .start = start, .end = end, .binding = binding);
    window->condition =
        cursor_condition(scope, window, ingot_sql(scope, "%I", binding->column->name));
    return window;
}

void cursor_warn_left_out(ingot_ctx *ctx, const char *input, const char *column, const char *what,
                          int64_t count)
{
    if (count > 0) {
        ingot_log(ctx, INGOT_LOG_WARNING, "left out %s of %s, in which cursor \"%s\" is %s",
                  text_plural(ctx->scope, count, "row"),
                  input == NULL ? "the query" : ingot_format(ctx->scope, "\"%s\"", input), column,
                  what);
    }
}
