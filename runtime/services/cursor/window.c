/*
 * One round trip reads the extremes of the target and of the tracks, and a second has the engine
 * work out the bounds from them. LEAST and GREATEST pass over NULLs, so a limit that is not set can
 * simply be NULL.
 *
 * When only the query's output can say where the window ends, the rows are staged first and the end
 * is read from them, so that the query runs once.
 */
#include "services/cursor/window.h"

#include "services/calendar.h"
#include "services/cursor/axis.h"
#include "services/cursor/mentions.h"
#include "services/cursor/reading.h"
#include "services/cursor/requested.h"
#include "services/cursor/search.h"
#include "services/cursor/sparing.h"
#include "services/cursor/tracks.h"

static const char *value_of(const window_search *search, const char *text)
{
    return cursor_value(search->ctx->scope, search->binding, text);
}

static bool has_stored(const window_search *search)
{
    return search->stored != NULL && !ingot_get_boolean(search->earlier, "from_start", false);
}

/* Where the last ordinary run ended: the table may lack rows since, or hold some that lie ahead. */
static const char *reached(const window_search *search)
{
    return !has_stored(search)
               ? value_of(search, NULL)
               : ingot_sql(search->ctx->scope, "%{least}(%s, %s)", value_of(search, search->stored),
                           value_of(search, ingot_get_text(search->earlier, "mark", NULL)));
}

static const char *least_of_tracks(const window_search *search)
{
    ingot_buffer least = ingot_new_buffer(search->ctx->scope);
    ingot_append(&least, value_of(search, NULL));
    for (size_t i = 0; i < search->binding->tracks.count; i++) {
        ingot_append_sql(&least, ", %s", value_of(search, search->extremes[i].least));
    }
    return search->binding->tracks.count == 0
               ? least.text
               : ingot_sql(search->ctx->scope, "%{least}(%s)", least.text);
}

static const char *beginning(const window_search *search)
{
    const cursor_binding *binding = search->binding;
    return binding->cursor->floor != NULL
               ? search->floor
               : cursor_floor(search->ctx->scope, binding, binding->grain, least_of_tracks(search));
}

/* Where an unfinished run goes on. Rows may since have joined the stretch that was the present. */
static const char *resumption(const window_search *search)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    const ingot_position *position = search->position;
    const char *resume = value_of(search, position->resume);
    if (binding->integer || position->target == NULL) {
        return resume;
    }
    const char *then = calendar_instant(
        scope, position->clock != 0 ? position->clock : search->ctx->started_at, binding->type);
    return ingot_sql(scope, "%{least}(%s, %s)", resume,
                     cursor_floor(scope, binding, binding->grain, then));
}

/* Bounds are whole numbers, so they cannot start a window strictly past a decimal. */
static const char *fraction_passed(const window_search *search)
{
    const cursor_binding *binding = search->binding;
    const bool goes_back = search->position->replay.count > 0 || search->position->reach != NULL ||
                           search->requested_start != NULL ||
                           ingot_get(search->earlier, "mark") != NULL;
    if (!has_stored(search) || !binding->cursor->exclusive || goes_back ||
        binding->column->family != INGOT_FAMILY_DECIMAL) {
        return NULL;
    }
    return ingot_sql(search->ctx->scope, "CAST(%L AS %s)", search->stored_exactly,
                     binding->column->type);
}

static bool starts_at_beginning(const window_search *search)
{
    return search->requested_start == NULL && search->position->resume == NULL &&
           !has_stored(search);
}

static const char *ordinary_start(const window_search *search)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    if (search->position->resume != NULL) {
        return resumption(search);
    }
    if (!binding->cursor->exclusive) {
        return cursor_back(scope, binding, "reached", binding->cursor->lookback);
    }
    return binding->column->family == INGOT_FAMILY_DECIMAL
               ? "reached"
               : cursor_past_value(scope, binding, "reached");
}

static const char *window_start(const window_search *search, const char *reach)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    const ingot_position *position = search->position;
    const bool resumes_shadow = position->resume != NULL && position->target == NULL;
    if (search->requested_start != NULL && !resumes_shadow) {
        return search->requested_start;
    }
    if (starts_at_beginning(search)) {
        return beginning(search);
    }
    const char *start = ordinary_start(search);
    if (position->replay.count > 0) {
        start = ingot_sql(scope, "%{least}(%s, %s)", start,
                          cursor_back(scope, binding, "reached", position->replay));
    }
    return reach == NULL
               ? start
               : ingot_sql(scope, "%{least}(%s, %s)", start,
                           cursor_floor(scope, binding, binding->grain, value_of(search, reach)));
}

/* The end that the watermarks vouch for or, with `settled`, the value before which no more rows are
 * to come. An empty input is the slowest. */
static const char *watermark(const window_search *search, bool settled)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    const bool slowest = cursor_waits_for_slowest(binding);
    ingot_buffer values = ingot_new_buffer(scope);
    if (binding->cursor->follows_clock) {
        const char *now = calendar_instant(scope, search->ctx->started_at, binding->type);
        return settled ? now : cursor_past_grain(scope, binding, binding->grain, now);
    }
    for (size_t i = 0; i < binding->tracks.count; i++) {
        const cursor_track *track = &binding->tracks.items[i];
        const track_extremes *found = &search->extremes[i];
        const char *last = found->present != NULL ? found->present : found->greatest;
        if (track->watermark && slowest && last == NULL) {
            return value_of(search, NULL);
        }
        if (track->watermark) {
            ingot_append_sql(
                &values, ", %s",
                settled ? value_of(search, found->settled)
                        : cursor_past_grain(scope, binding, track->grain, value_of(search, last)));
        }
    }
    const char *format = values.length == 0 ? "%s"
                         : slowest          ? "%{least}(%s%s)"
                                            : "%{greatest}(%s%s)";
    return ingot_sql(scope, format, value_of(search, NULL), values.text);
}

static bool any_track_moves(const cursor_binding *binding)
{
    bool moves = false;
    for (size_t i = 0; i < binding->tracks.count; i++) {
        moves |= binding->tracks.items[i].moves;
    }
    return moves;
}

enum { START, END, LOW, CEILING, REACHED, MARK, REPLACES, READS, KEPT, INTACT, UNREACHED };

static ingot_status ask_bounds(const window_search *search, const ingot_rows **bounds)
{
    ingot_scope *scope = search->ctx->scope;
    const cursor_binding *binding = search->binding;
    const char *reread = search->reread != NULL ? search->reread : value_of(search, NULL);
    const char *none = value_of(search, NULL);
    const bool has_least = binding->proof.complete && !any_track_moves(binding);
    const char *sql = ingot_sql(
        scope,
        "SELECT first_value, past_last, low, %s, reached, %{greatest}(%s, %s),\n"
        "    first_value < past_last, low < past_last,\n"
        "    NULLIF(%{greatest}(first_value, %s, intact, unreached), first_value),\n"
        "    CASE WHEN COALESCE(low < intact, TRUE) THEN intact END, unreached\n"
        "FROM (\n"
        "    SELECT reached, %s AS intact, unreached,\n"
        "        %{greatest}(wanted_start, %s) AS first_value,\n"
        "        %{greatest}(%{least}(wanted_start, %s), %s) AS low,\n"
        "        CASE WHEN wanted_end IS NOT NULL THEN %{least}(wanted_end, %s) END AS past_last\n"
        "    FROM (\n"
        "        SELECT reached, reread, %s AS unreached,\n"
        "            %s AS wanted_start,\n"
        "            %s AS wanted_end\n"
        "        FROM (SELECT %s AS reached, %s AS reread) AS known\n"
        "    ) AS wanted\n"
        ") AS allowed",
        search->ceiling, value_of(search, ingot_get_text(search->earlier, "mark", NULL)),
        watermark(search, true), has_least ? least_of_tracks(search) : none,
        purges_intact_from(search), search->floor,
        cursor_floor(scope, binding, binding->grain, "reread"), search->floor, search->ceiling,
        search->position->reach_keeps ? window_start(search, NULL) : none,
        window_start(search, search->position->reach),
        search->requested_end != NULL ? search->requested_end : watermark(search, false),
        reached(search), reread);
    return ingot_query(search->ctx->adapter, sql, bounds);
}

static bool holds(const ingot_rows *bounds, size_t column)
{
    return ingot_equal(ingot_cell(bounds, 0, column), "t");
}

static cursor_span span_to_read(const window_search *search, const ingot_rows *bounds)
{
    const ingot_cursor *cursor = search->binding->cursor;
    const bool open_end = cursor->open_ended && search->requested_end == NULL &&
                          !cursor_waits_for_slowest(search->binding);
    const bool open_start =
        cursor->open_ended && cursor->floor == NULL &&
        (starts_at_beginning(search) || (search->rereads_all && search->binding->search != NULL));
    const bool finite =
        open_end || holds(bounds, READS) || (open_start && ingot_cell(bounds, 0, END) != NULL);
    return (cursor_span){.finite = finite,
                         .low = open_start ? NULL : ingot_cell(bounds, 0, LOW),
                         .high = ingot_cell(bounds, 0, open_end ? CEILING : END),
                         .strays = finite && !search_is_requested(search)};
}

static void report_window(ingot_ctx *ctx, const ingot_window *window)
{
    ingot_value *bounds = ingot_new_value(ctx->scope, INGOT_MAPPING);
    ingot_put_text(ctx->scope, bounds, "start", window->start);
    ingot_put_text(ctx->scope, bounds, "end", window->end);
    if (!ingot_equal(window->reads_from, window->start)) {
        ingot_put_text(ctx->scope, bounds, "reread_from", window->reads_from);
    }
    ingot_report(ctx, "window", window->end == NULL ? NULL : bounds);
}

static ingot_status settle_bounds(const window_search *search, const ingot_window **window)
{
    ingot_ctx *ctx = search->ctx;
    cursor_binding *binding = search->binding;
    const ingot_rows *bounds = NULL;
    INGOT_TRY(ask_bounds(search, &bounds));
    const bool has_start = holds(bounds, REPLACES) || binding->search != NULL;
    binding->passed = fraction_passed(search);
    binding->ordinary_start = ingot_cell(bounds, 0, START);
    binding->kept.replaces_from = ingot_cell(bounds, 0, KEPT);
    binding->kept.intact_from = ingot_cell(bounds, 0, INTACT);
    binding->kept.reached_from = ingot_cell(bounds, 0, UNREACHED);
    binding->kept.asks_output = !binding->proof.complete && search->position->target != NULL &&
                                search->position->replay.count == 0 && !any_track_moves(binding);
    binding->query_start = ingot_cell(bounds, 0, LOW);
    binding->reads_behind =
        binding->ordinary_start != NULL &&
        (search->rereads_all || !ingot_equal(binding->query_start, binding->ordinary_start));
    binding->query_end = ingot_cell(bounds, 0, holds(bounds, READS) ? END : LOW);
    ingot_window *result = reading_new_window(
        ctx->scope, binding, has_start ? ingot_cell(bounds, 0, START) : NULL,
        holds(bounds, REPLACES) ? ingot_cell(bounds, 0, END) : NULL, span_to_read(search, bounds));
    rereads_date_open(search, ingot_cell(bounds, 0, REACHED));
    result->requested = search_is_requested(search);
    result->progress =
        progress_of_window(search, ingot_cell(bounds, 0, REACHED), ingot_cell(bounds, 0, MARK));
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

static cursor_track *output_track(const cursor_binding *binding)
{
    return &binding->tracks.items[binding->tracks.count - 1];
}

/* An integer is left out, since rereads.c needs its greatest value before the rows are read. */
static bool may_await_rows(const window_search *search)
{
    const cursor_binding *binding = search->binding;
    const ingot_cursor *cursor = binding->cursor;
    return cursor->open_ended && cursor->batch_size.count == 0 && !search->ctx->planning &&
           (!binding->integer || search->ctx->adapter->engine->list_transactions == NULL) &&
           !mentions_bounds(job_of(search->ctx)->node);
}

/* Learns how the query's output holds the cursor, and makes it a track if it is to be. */
static ingot_status open_output(window_search *search)
{
    ingot_ctx *ctx = search->ctx;
    cursor_binding *binding = search->binding;
    const ingot_cursor *cursor = binding->cursor;
    const char *sql = NULL;
    INGOT_TRY(reading_render_widest(ctx, binding, &sql));
    INGOT_TRY(cursor_stored_value(ctx, sql, binding->column, &binding->stored));
    if (!binding->follows_output) {
        return INGOT_OK;
    }
    if (cursor->follows_clock && cursor->floor != NULL) {
        /* Both ends are known, and the query may well make its rows from the bounds. */
        binding->tracks.count = 0;
    } else if (may_await_rows(search)) {
        binding->search = search;
    } else {
        output_track(binding)->relation =
            INGOT_MAKE(ctx->scope, ingot_relation, .sql = cursor_output(ctx->scope, binding, sql));
    }
    return INGOT_OK;
}

ingot_status window_find(ingot_ctx *ctx, const ingot_cursor *cursor, const ingot_position *position,
                         const ingot_window **window)
{
    cursor_binding *binding = INGOT_NEW(ctx->scope, cursor_binding);
    window_search *search = INGOT_NEW(ctx->scope, window_search);
    *search = (window_search){.ctx = ctx,
                              .binding = binding,
                              .position = INGOT_CLONE(ctx->scope, ingot_position, position)};
    *window = NULL;
    INGOT_TRY(bind_output(ctx, cursor, position->target, binding));
    INGOT_TRY(tracks_bind(ctx, binding));
    INGOT_TRY(requested_read(search));
    if (binding->pending) {
        return INGOT_OK;
    }
    binding->earlier = search->earlier =
        progress_read(search->position->state, binding->column->name);
    const bool needs_place =
        search->requested_start == NULL || ingot_get(search->earlier, "mark") == NULL;
    INGOT_TRY(open_output(search));
    INGOT_TRY(purges_find_moving(search));
    INGOT_TRY(extremes_read(search, position->target != NULL && needs_place));
    INGOT_TRY(rereads_find(search));
    return settle_bounds(search, window);
}

static ingot_status end_with_rows(const ingot_relation *staged, const ingot_window **window)
{
    window_search *search = (*window)->binding->search;
    output_track(search->binding)->relation = staged;
    INGOT_TRY(extremes_read(search, false));
    return settle_bounds(search, window);
}

ingot_status window_stage(ingot_ctx *ctx, const ingot_window **window, uint32_t flags,
                          const ingot_relation *target, const ingot_relation **staged)
{
    const char *sql = NULL;
    INGOT_TRY(reading_render(ctx, *window, &sql));
    INGOT_TRY(ingot_stage_as(ctx, sql, flags, staged));
    if ((*window)->binding->search != NULL) {
        INGOT_TRY(end_with_rows(*staged, window));
    }
    return target == NULL ? INGOT_OK : sparing_apply(ctx, target, window, staged);
}
