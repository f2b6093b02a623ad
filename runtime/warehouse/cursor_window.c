/*
 * One round trip reads the extremes of the target and of the inputs, and a second has the engine
 * work out the bounds from them. LEAST and GREATEST pass over NULLs, so a limit that is not set
 * can simply be NULL.
 */
#include "warehouse/cursor_window.h"

#include <stdlib.h>

#include "warehouse/calendar.h"
#include "warehouse/cursor_binding.h"

typedef struct window_search {
    ingot_ctx *ctx;
    cursor_binding *binding;
    const ingot_position *position;
    /* SQL. Those of the command line are NULL where it sets none. */
    const char *floor;
    const char *ceiling;
    const char *requested_start;
    const char *requested_end;
} window_search;

/* The cells of the queued queries. All but `reached` have an entry for each track. */
enum { LEAST_VALUE, GREATEST_VALUE };
typedef INGOT_LIST(const ingot_rows *) result_list;
typedef struct readings {
    const ingot_rows *reached; /* the target's greatest value that counts */
    result_list extremes;
    result_list present; /* the greatest value that is not in the future */
    result_list nulls;
} readings;

static bool is_date_alone(const char *text)
{
    return strlen(text) == strlen("2026-04-01");
}

static const char *flag_kind(const window_search *search)
{
    return search->binding->integer ? "int" : "ts";
}

static const char *read_flag(const window_search *search, const char *side)
{
    const char *key = ingot_format(search->ctx->scope, "%s_cursor_%s", side, flag_kind(search));
    return ingot_get_text(search->ctx->arguments, key, NULL);
}

/* A date cannot start inside a day. */
static const char *given_value(const window_search *search, const char *text)
{
    ingot_scope *scope = search->ctx->scope;
    const char *value = cursor_value(scope, search->binding, text);
    return search->binding->column->family == INGOT_FAMILY_DATE
               ? cursor_floor(scope, search->binding, INGOT_GRAIN_DAY, value)
               : value;
}

/* Swapped bounds hold no rows, so a rebuild over them would publish an empty table. */
static ingot_status check_order(const window_search *search)
{
    ingot_scope *scope = search->ctx->scope;
    const char *sql =
        ingot_sql(scope, "SELECT 1 WHERE %s >= %s", search->requested_start, search->requested_end);
    const ingot_rows *swapped = NULL;
    INGOT_TRY(ingot_query(search->ctx->adapter, sql, &swapped));
    if (swapped->count == 0) {
        return INGOT_OK;
    }
    ingot_fail(scope, "usage", "--start-cursor-%s %s is after --end-cursor-%s %s",
               flag_kind(search), read_flag(search, "start"), flag_kind(search),
               read_flag(search, "end"));
    return ingot_hint(scope, "give the earlier bound as the start");
}

static ingot_status read_limits(window_search *search)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    const char *start = read_flag(search, "start");
    const char *end = read_flag(search, "end");
    search->floor = given_value(search, binding->cursor->floor);
    search->ceiling = given_value(search, binding->cursor->ceiling);
    search->requested_start = start == NULL ? NULL : given_value(search, start);
    if (end != NULL) {
        /* The end is inclusive, and a date alone stands for its whole day. */
        const bool whole_day = is_date_alone(end) && binding->grain < INGOT_GRAIN_DAY;
        search->requested_end = cursor_past_grain(
            scope, binding, whole_day ? INGOT_GRAIN_DAY : binding->grain, given_value(search, end));
    }
    return start != NULL && end != NULL ? check_order(search) : INGOT_OK;
}

/* The query over the widest window that the run could have. */
static ingot_status render_widest(const window_search *search, const char **sql)
{
    ingot_ctx *ctx = search->ctx;
    const cursor_binding *binding = search->binding;
    const ingot_cursor *cursor = binding->cursor;
    /* Short of the extremes, since the query may count on from its bounds. */
    const char *lowest = binding->integer ? "-9000000000000000000" : "0001-01-01";
    const char *highest = binding->integer ? "9000000000000000000" : "9999-01-01";
    const ingot_rendering rendering = {
        .size = sizeof rendering,
        .cursor_start = cursor_bound(ctx->scope, binding, cursor->floor ? cursor->floor : lowest),
        .cursor_end =
            cursor_bound(ctx->scope, binding, cursor->ceiling ? cursor->ceiling : highest),
    };
    return ingot_render(ctx, &rendering, sql);
}

/* Learns how the query's output holds the cursor, and makes it the track if it is to be. */
static ingot_status open_output(const window_search *search)
{
    cursor_binding *binding = search->binding;
    const ingot_cursor *cursor = binding->cursor;
    const char *sql = NULL;
    INGOT_TRY(render_widest(search, &sql));
    INGOT_TRY(cursor_stored_value(search->ctx, sql, binding->column, &binding->stored));
    if (binding->follows_output && cursor->follows_clock && cursor->floor != NULL) {
        /* Both ends are known, and the query may well make its rows from the bounds. */
        binding->tracks.count = 0;
    } else if (binding->follows_output) {
        binding->tracks.items[0].from = cursor_output(search->ctx->scope, binding, sql);
    }
    return INGOT_OK;
}

static const char *extreme(const window_search *search, const char *aggregate,
                           const ingot_column *column)
{
    ingot_scope *scope = search->ctx->scope;
    return cursor_convert(scope, search->binding, column,
                          ingot_sql(scope, "%s(%I)", aggregate, column->name));
}

/* The greatest value up to a reading of the clock, which an integer has no relation to; and the
 * same in the column's own type. */
static const ingot_rows *queue_greatest(const window_search *search, const char *from,
                                        const ingot_column *column, int64_t clock)
{
    ingot_scope *scope = search->ctx->scope;
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append_sql(&sql, "SELECT %s, MAX(%I) FROM %s AS track", extreme(search, "MAX", column),
                     column->name, from);
    if (!search->binding->integer) {
        ingot_append_sql(&sql, " WHERE %I <= %s", column->name,
                         calendar_instant(scope, clock, calendar_type(column)));
    }
    return ingot_queue_query(search->ctx->adapter, sql.text, NULL, 0);
}

static bool waits_for_slowest(const cursor_binding *binding)
{
    size_t watermarks = 0;
    for (size_t i = 0; i < binding->tracks.count; i++) {
        watermarks += binding->tracks.items[i].watermark;
    }
    return watermarks > 1 && !binding->cursor->follows_fastest;
}

/* Whether its rows that are in no window are left out. */
static bool loses_rows(const cursor_track *track)
{
    return track->filtered || track->input == NULL;
}

/* Separate statements, so that an index on the column can answer each. */
static void queue_track(const window_search *search, const cursor_track *track, readings *found)
{
    ingot_ctx *ctx = search->ctx;
    ingot_scope *scope = ctx->scope;
    const ingot_column *column = track->column;
    const char *extremes =
        ingot_sql(scope, "SELECT %s, %s FROM %s AS track", extreme(search, "MIN", column),
                  extreme(search, "MAX", column), track->from);
    const char *nulls = ingot_sql(scope, "SELECT COUNT(*) FROM %s AS track WHERE %I IS NULL",
                                  track->from, column->name);
    INGOT_PUSH(scope, found->extremes, ingot_queue_query(ctx->adapter, extremes, NULL, 0));
    INGOT_PUSH(scope, found->present,
               track->watermark && waits_for_slowest(search->binding)
                   ? queue_greatest(search, track->from, column, ctx->started_at)
                   : NULL);
    INGOT_PUSH(scope, found->nulls,
               loses_rows(track) && !column->not_null
                   ? ingot_queue_query(ctx->adapter, nulls, NULL, 0)
                   : NULL);
}

static int64_t previous_clock(const window_search *search)
{
    return search->position->clock != 0 ? search->position->clock : search->ctx->started_at;
}

/* No window holds an infinite date, so the extremes that count are those of the other rows. */
static ingot_status pass_over_infinity(const window_search *search, const cursor_track *track,
                                       const ingot_rows **extremes)
{
    ingot_ctx *ctx = search->ctx;
    const ingot_column *column = track->column;
    if (!ingot_equal(ingot_cell(*extremes, 0, LEAST_VALUE), "-infinity") &&
        !ingot_equal(ingot_cell(*extremes, 0, GREATEST_VALUE), "infinity")) {
        return INGOT_OK;
    }
    const char *infinite = ingot_sql(ctx->scope, "%I IN ('-infinity', 'infinity')", column->name);
    const char *finite = ingot_sql(ctx->scope, "SELECT %s, %s FROM %s AS track WHERE NOT %s",
                                   extreme(search, "MIN", column), extreme(search, "MAX", column),
                                   track->from, infinite);
    const char *count =
        ingot_sql(ctx->scope, "SELECT COUNT(*) FROM %s AS track WHERE %s", track->from, infinite);
    const ingot_rows *left_out = ingot_queue_query(ctx->adapter, count, NULL, 0);
    INGOT_TRY(ingot_query(ctx->adapter, finite, extremes));
    if (loses_rows(track)) {
        cursor_warn_left_out(ctx, track->input, column->name, "infinite",
                             strtoll(ingot_cell(left_out, 0, 0), NULL, 10));
    }
    return INGOT_OK;
}

static ingot_status read_tracks(const window_search *search, readings *found)
{
    ingot_ctx *ctx = search->ctx;
    const cursor_binding *binding = search->binding;
    if (search->position->target != NULL && search->requested_start == NULL) {
        found->reached = queue_greatest(search, search->position->target->sql, binding->column,
                                        previous_clock(search));
    }
    for (size_t i = 0; i < binding->tracks.count; i++) {
        queue_track(search, &binding->tracks.items[i], found);
    }
    INGOT_TRY(ingot_flush(ctx->adapter));

    for (size_t i = 0; i < binding->tracks.count; i++) {
        const cursor_track *track = &binding->tracks.items[i];
        const ingot_rows *nulls = found->nulls.items[i];
        if (nulls != NULL) {
            cursor_warn_left_out(ctx, track->input, track->column->name, "NULL",
                                 strtoll(ingot_cell(nulls, 0, 0), NULL, 10));
        }
        INGOT_TRY(pass_over_infinity(search, track, &found->extremes.items[i]));
    }
    return INGOT_OK;
}

static const char *value_of(const window_search *search, const ingot_rows *rows, size_t column)
{
    return cursor_value(search->ctx->scope, search->binding, ingot_cell(rows, 0, column));
}

static const char *beginning(const window_search *search, const readings *found)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    if (binding->cursor->floor != NULL) {
        return search->floor;
    }
    ingot_buffer least = ingot_new_buffer(scope);
    ingot_append(&least, cursor_value(scope, binding, NULL));
    for (size_t i = 0; i < found->extremes.count; i++) {
        ingot_append_sql(&least, ", %s", value_of(search, found->extremes.items[i], LEAST_VALUE));
    }
    return cursor_floor(scope, binding, binding->grain, ingot_sql(scope, "LEAST(%s)", least.text));
}

/* Where an unfinished run goes on. Rows may since have joined the stretch that was the present. */
static const char *resumption(const window_search *search)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    const char *resume = cursor_value(scope, binding, search->position->resume);
    if (binding->integer || search->position->target == NULL) {
        return resume;
    }
    const char *then = calendar_instant(scope, previous_clock(search), binding->type);
    return ingot_sql(scope, "LEAST(%s, %s)", resume,
                     cursor_floor(scope, binding, binding->grain, then));
}

/* Bounds are whole numbers, so they cannot start a window strictly past a decimal. */
static const char *fraction_passed(const window_search *search, const readings *found)
{
    const cursor_binding *binding = search->binding;
    const char *reached = found->reached == NULL ? NULL : ingot_cell(found->reached, 0, 1);
    if (reached == NULL || !binding->cursor->exclusive || search->position->replay.count > 0 ||
        binding->column->family != INGOT_FAMILY_DECIMAL) {
        return NULL;
    }
    return ingot_sql(search->ctx->scope, "CAST(%L AS %s)", reached, binding->column->type);
}

static const char *window_start(const window_search *search, const readings *found)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    const ingot_position *position = search->position;
    const bool resumes_shadow = position->resume != NULL && position->target == NULL;
    if (search->requested_start != NULL && !resumes_shadow) {
        return search->requested_start;
    }
    if (found->reached == NULL || ingot_cell(found->reached, 0, 0) == NULL) {
        return position->resume != NULL ? resumption(search) : beginning(search, found);
    }

    const char *reached = value_of(search, found->reached, 0);
    const char *start = NULL;
    if (position->resume != NULL) {
        start = resumption(search);
    } else if (binding->cursor->exclusive) {
        start = binding->column->family == INGOT_FAMILY_DECIMAL
                    ? reached
                    : cursor_past_value(scope, binding, reached);
    } else {
        start = cursor_back(scope, binding, reached, binding->cursor->lookback);
    }
    return position->replay.count == 0
               ? start
               : ingot_sql(scope, "LEAST(%s, %s)", start,
                           cursor_back(scope, binding, reached, position->replay));
}

/* The greatest value that the watermark inputs vouch for. One that is empty is the slowest. */
static const char *watermark(const window_search *search, const readings *found)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    const char *none = cursor_value(scope, binding, NULL);
    const bool slowest = waits_for_slowest(binding);
    ingot_buffer values = ingot_new_buffer(scope);
    for (size_t i = 0; i < binding->tracks.count; i++) {
        const ingot_rows *present = found->present.items[i];
        const char *greatest = ingot_cell(found->extremes.items[i], 0, GREATEST_VALUE);
        if (!binding->tracks.items[i].watermark) {
            continue;
        }
        if (slowest && greatest == NULL) {
            return none;
        }
        const bool has_present = present != NULL && ingot_cell(present, 0, 0) != NULL;
        ingot_append_sql(&values, ", %s",
                         has_present ? value_of(search, present, 0)
                                     : cursor_value(scope, binding, greatest));
    }
    return ingot_sql(scope, "%s(%s%s)", slowest ? "LEAST" : "GREATEST", none, values.text);
}

static const char *window_end(const window_search *search, const readings *found)
{
    ingot_ctx *ctx = search->ctx;
    const cursor_binding *binding = search->binding;
    if (search->requested_end != NULL) {
        return search->requested_end;
    }
    const char *last = binding->cursor->follows_clock
                           ? calendar_instant(ctx->scope, ctx->started_at, binding->type)
                           : watermark(search, found);
    return cursor_past_grain(ctx->scope, binding, binding->grain, last);
}

static void report_window(ingot_ctx *ctx, const ingot_window *window)
{
    ingot_value *bounds = ingot_new_value(ctx->scope, INGOT_MAPPING);
    ingot_put_text(ctx->scope, bounds, "start", window->start);
    ingot_put_text(ctx->scope, bounds, "end", window->end);
    ingot_report(ctx, "window", window->start == NULL ? NULL : bounds);
}

static ingot_status settle_bounds(const window_search *search, const readings *found,
                                  const ingot_window **window)
{
    ingot_ctx *ctx = search->ctx;
    const char *sql = ingot_sql(
        ctx->scope,
        "SELECT low, high\n"
        "FROM (\n"
        "    SELECT GREATEST(first_value, %s) AS low,\n"
        "        LEAST(past_last_value, %s) AS high\n"
        "    FROM (SELECT %s AS first_value,\n"
        "        %s AS past_last_value) AS wanted\n"
        "    WHERE first_value IS NOT NULL AND past_last_value IS NOT NULL\n"
        ") AS allowed\n"
        "WHERE low < high",
        search->floor, search->ceiling, window_start(search, found), window_end(search, found));
    const ingot_rows *bounds = NULL;
    INGOT_TRY(ingot_query(ctx->adapter, sql, &bounds));
    const bool empty = bounds->count == 0;
    ingot_window *result =
        cursor_new_window(ctx->scope, search->binding, empty ? NULL : ingot_cell(bounds, 0, 0),
                          empty ? NULL : ingot_cell(bounds, 0, 1));
    result->requested = search->requested_start != NULL || search->requested_end != NULL;
    report_window(ctx, result);
    *window = result;
    return INGOT_OK;
}

static ingot_status bind_output(ingot_ctx *ctx, const ingot_cursor *cursor,
                                const ingot_relation *target, cursor_binding *binding)
{
    if (target != NULL && ingot_find_column(&target->columns, cursor->column) != NULL) {
        return cursor_bind_output(ctx, cursor, &target->columns, binding);
    }
    ingot_columns columns = {0};
    INGOT_TRY(ingot_describe(ctx, NULL, &columns));
    INGOT_TRY(cursor_bind_output(ctx, cursor, &columns, binding));
    if (target != NULL) {
        ingot_fail_at(ctx->scope, cursor->place, "unknown_column",
                      "\"%s\" was built without the cursor column \"%s\"",
                      ingot_display(ctx->scope, target), cursor->column);
        return ingot_hint(ctx->scope, "rebuild it with --full-refresh");
    }
    return INGOT_OK;
}

ingot_status window_find(ingot_ctx *ctx, const ingot_cursor *cursor, const ingot_position *position,
                         const ingot_window **window)
{
    cursor_binding *binding = INGOT_NEW(ctx->scope, cursor_binding);
    window_search search = {.ctx = ctx, .binding = binding, .position = position};
    *window = NULL;
    INGOT_TRY(bind_output(ctx, cursor, position->target, binding));
    INGOT_TRY(cursor_bind_inputs(ctx, binding));
    INGOT_TRY(read_limits(&search));
    if (binding->pending) {
        return INGOT_OK;
    }
    readings found = {0};
    INGOT_TRY(open_output(&search));
    INGOT_TRY(read_tracks(&search, &found));
    binding->passed = fraction_passed(&search, &found);
    return settle_bounds(&search, &found, window);
}
