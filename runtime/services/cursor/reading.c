/*
 * What a window writes is the query, as written, limited to the rows whose cursor it reads. A
 * filter on an input only gets those rows sooner, unless the header orders it.
 */
#include "services/cursor/reading.h"

#include "services/cursor/axis.h"
#include "services/cursor/marks.h"
#include "services/cursor/mentions.h"
#include "services/cursor/tracks.h"

static const char *either(ingot_scope *scope, const char *one, const char *other)
{
    return other == NULL ? one : ingot_sql(scope, "(%s) OR %s", one, other);
}

static const char *bound_or_none(ingot_scope *scope, const cursor_binding *binding,
                                 const char *text)
{
    return text == NULL ? NULL : cursor_bound(scope, binding, text);
}

const char *reading_within(ingot_scope *scope, const cursor_binding *binding, cursor_span reads,
                           const char *value)
{
    if (!reads.finite) {
        return "FALSE";
    }
    const char *within =
        marks_between(scope, binding->column, value, bound_or_none(scope, binding, reads.low),
                      bound_or_none(scope, binding, reads.high));
    return binding->passed == NULL
               ? within
               : ingot_sql(scope, "%s AND %s > %s", within, value, binding->passed);
}

/* `cursor_start` and `cursor_end` keep out the infinity on their side. A closed window reads the
 * NULLs only for ingot_remove_null_cursors to count. */
static const char *stray_condition(ingot_scope *scope, const cursor_binding *binding,
                                   const char *value)
{
    const ingot_cursor *cursor = binding->cursor;
    return !binding->reads.strays ? NULL
                                  : marks_stray(scope, binding->column, value,
                                                cursor->open_ended && cursor->floor == NULL,
                                                cursor->open_ended && cursor->ceiling == NULL);
}

static const char *extent_of(ingot_scope *scope, const cursor_binding *binding, const char *value)
{
    return either(scope, reading_within(scope, binding, binding->reads, value),
                  stray_condition(scope, binding, value));
}

ingot_window *reading_new_window(ingot_scope *scope, const cursor_binding *binding,
                                 const char *start, const char *end, cursor_span reads)
{
    cursor_binding *own = INGOT_NEW(scope, cursor_binding);
    *own = *binding;
    own->reads = reads;
    const char *value = ingot_sql(scope, "%I", binding->column->name);
    const cursor_span replaced = {start != NULL && end != NULL, start, end};
    /* Inputs that hold nothing say nothing of the strays either. */
    const bool replaces_strays = replaced.finite && binding->cursor->open_ended;
    const char *condition = either(scope, reading_within(scope, binding, replaced, value),
                                   replaces_strays ? stray_condition(scope, own, value) : NULL);
    const char *extent = extent_of(scope, own, value);
    return INGOT_MAKE(scope, ingot_window, .column = binding->column->name, .start = start,
                      .end = end, .condition = condition, .binding = own, .extent = extent,
                      .reads_from = reads.low);
}

/* An ordered filter reads whole periods of the coarsest grain involved. */
static const char *obey_order(ingot_scope *scope, const cursor_binding *binding, cursor_span reads,
                              const cursor_track *track)
{
    int32_t grain = binding->grain;
    for (size_t i = 0; i < binding->tracks.count; i++) {
        grain = cursor_coarser(grain, binding->tracks.items[i].grain);
    }
    const char *low = bound_or_none(scope, binding, reads.low);
    const char *high = bound_or_none(scope, binding, reads.high);
    return marks_between(scope, track->column, ingot_sql(scope, "%I", track->column->name),
                         low == NULL ? NULL : cursor_floor(scope, binding, grain, low),
                         high == NULL ? NULL : cursor_ceiling(scope, binding, grain, high));
}

const char *reading_track_within(ingot_scope *scope, const cursor_binding *binding,
                                 cursor_span reads, const cursor_track *track)
{
    if (!reads.finite) {
        return "FALSE";
    }
    if (track->proved == NULL || (reads.low == NULL && reads.high == NULL)) {
        return obey_order(scope, binding, reads, track);
    }
    return proof_filter(scope, track->proved, bound_or_none(scope, binding, reads.low),
                        bound_or_none(scope, binding, reads.high));
}

static const char *filtered_input(ingot_scope *scope, const cursor_binding *binding,
                                  const cursor_track *track)
{
    const char *value = ingot_sql(scope, "%I", track->column->name);
    const char *strays = binding->reads.strays && track->has_strays
                             ? marks_stray(scope, track->column, value, true, true)
                             : NULL;
    return ingot_sql(
        scope, "(SELECT * FROM %s AS %I WHERE %s)", track->relation->sql, track->input,
        either(scope, reading_track_within(scope, binding, binding->reads, track), strays));
}

/* Short of the extremes, since the query may count on from its bounds. */
static const char *widest_bound(const cursor_binding *binding, bool above)
{
    const char *set = above ? binding->cursor->ceiling : binding->cursor->floor;
    if (set != NULL) {
        return set;
    }
    if (binding->integer) {
        return above ? "9000000000000000000" : "-9000000000000000000";
    }
    return above ? "9999-01-01" : "0001-01-01";
}

ingot_status reading_render_widest(ingot_ctx *ctx, const cursor_binding *binding, const char **sql)
{
    return mentions_render(ctx, job_of(ctx)->node, NULL,
                           cursor_bound(ctx->scope, binding, widest_bound(binding, false)),
                           cursor_bound(ctx->scope, binding, widest_bound(binding, true)), sql);
}

static bool reads_every_row(const cursor_binding *binding)
{
    const cursor_span reads = binding->reads;
    return reads.finite && reads.strays && reads.low == NULL && reads.high == NULL &&
           binding->cursor->open_ended;
}

ingot_status reading_render(ingot_ctx *ctx, const ingot_window *window, const char **sql)
{
    ingot_scope *scope = ctx->scope;
    const cursor_binding *binding = window->binding;
    const size_t count = binding->proof.mentions.count;
    const char **stand_ins = ingot_allocate(scope, (count + 1) * sizeof *stand_ins);
    for (size_t i = 0; i < count && !reads_every_row(binding); i++) {
        const cursor_track *track = tracks_filter_of(binding, i);
        stand_ins[i] = track == NULL ? NULL : filtered_input(scope, binding, track);
    }
    INGOT_TRY(mentions_render(ctx, job_of(ctx)->node, stand_ins,
                              cursor_bound(scope, binding, binding->query_start),
                              cursor_bound(scope, binding, binding->query_end), sql));
    if (!reads_every_row(binding)) {
        *sql = ingot_sql(scope, "SELECT * FROM %Q AS model_rows\nWHERE %s", *sql,
                         extent_of(scope, binding, binding->stored));
    }
    return INGOT_OK;
}

ingot_status reading_between(ingot_ctx *ctx, const ingot_window *window, const char *start,
                             const char *end, const ingot_window **between)
{
    cursor_binding plain = *window->binding;
    plain.passed = NULL;
    plain.search = NULL;
    plain.query_start = start != NULL ? start : widest_bound(&plain, false);
    plain.query_end = end != NULL ? end : widest_bound(&plain, true);
    ingot_window *made =
        reading_new_window(ctx->scope, &plain, start, end, (cursor_span){true, start, end});
    made->condition = made->extent;
    *between = made;
    return INGOT_OK;
}
