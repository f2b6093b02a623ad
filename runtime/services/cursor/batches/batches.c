/*
 * One pass over each track, or one look-up a batch where it has an index, finds the batches that
 * hold a row. So a value that is years away from the rest costs one batch.
 *
 * Each batch reads from the end of the one before, and the last reads all that is left. The rows
 * that are written therefore never depend on which batches were found.
 */
#include "services/cursor/batches/batches.h"

#include "services/cursor/axis.h"
#include "services/cursor/batches/grid.h"
#include "services/cursor/marks.h"
#include "services/cursor/progress.h"
#include "services/cursor/reading.h"
#include "services/cursor/tracks.h"

/* An index is asked about this many batches one by one, and a scan finds any that lie further. */
enum { MOST_PROBES = 10000 };

typedef struct batch_search {
    ingot_scope *scope;
    const cursor_binding *binding;
    grid cuts;
    cursor_span covered; /* what the batches' own bounds lie within */
    ingot_buffer sql;    /* SELECTs of the `unit` at which a batch starts */
} batch_search;

static const char *batch_of(const batch_search *self, const cursor_track *track, const char *value)
{
    return grid_batch_of(&self->cuts, cursor_of_track(self->scope, self->binding, track, value));
}

/* Whether `value` is in a later batch than `earlier`, in a form that an index can serve. */
static const char *in_later_batch(const batch_search *self, const cursor_track *track,
                                  const char *value, const char *earlier)
{
    const char *next = grid_end_of(&self->cuts, batch_of(self, track, earlier));
    return track->column->family == INGOT_FAMILY_INTEGER
               ? ingot_sql(self->scope, "%s > CAST(%{least}(%s - 1, %D) AS BIGINT)", value, next,
                           INT64_MAX)
               : ingot_sql(self->scope, "%s >= %s", value, next);
}

/* What to write after FROM for the least value of each batch. Only an adapter whose engine takes
 * this recursion may call a column `seekable`. */
static const char *first_values(const batch_search *self, const cursor_track *track)
{
    ingot_scope *scope = self->scope;
    const char *name = track->column->name;
    const char *value = ingot_sql(scope, "track.%I", name);
    const char *least =
        ingot_sql(scope, "SELECT MIN(%s) FROM %s AS track WHERE %s", value, track->relation->sql,
                  reading_within(scope, self->binding, self->covered, value));
    return ingot_sql(scope,
                     "(WITH RECURSIVE firsts (%I) AS (\n"
                     "    %s\n"
                     "    UNION\n"
                     "    SELECT (%s AND %s) FROM firsts\n"
                     ") SELECT * FROM firsts)",
                     name, least, least,
                     in_later_batch(self, track, value, ingot_sql(scope, "firsts.%I", name)));
}

static void add_scan(batch_search *self, const cursor_track *track, const char *from,
                     const char *condition)
{
    ingot_separate(&self->sql, "\nUNION\n");
    ingot_append_sql(&self->sql, "SELECT %s AS unit FROM %s AS track WHERE %s GROUP BY 1",
                     batch_of(self, track, ingot_sql(self->scope, "%I", track->column->name)), from,
                     condition);
}

static const char *every_batch(const batch_search *self, const char *limit)
{
    const grid *cuts = &self->cuts;
    const char *first =
        grid_batch_of(cuts, cursor_value(self->scope, self->binding, self->covered.low));
    const char *last =
        grid_units_of(cuts, cursor_value(self->scope, self->binding, self->covered.high));
    return ingot_sql(self->scope,
                     "SELECT _ingot_unit AS unit\n"
                     "FROM %{series}(%s, %{least}(%s, %s), %D, _ingot_unit)",
                     first, last, limit, cuts->units_a_batch);
}

/* The next value of a column need not lead to the next value of a cursor that is computed from it,
 * so the index is asked about each batch instead. */
static void add_probes(batch_search *self, const cursor_track *track)
{
    ingot_scope *scope = self->scope;
    const grid *cuts = &self->cuts;
    const char *type = self->binding->column->type;
    const char *limit = ingot_sql(scope, "%D", MOST_PROBES * cuts->units_a_batch);
    ingot_separate(&self->sql, "\nUNION\n");
    ingot_append_sql(
        &self->sql, "%s\nWHERE (SELECT MIN(%I) FROM %s AS track WHERE %s) IS NOT NULL",
        every_batch(self, limit), track->column->name, track->relation->sql,
        proof_filter(scope, track->proved,
                     ingot_sql(scope, "CAST(%s AS %s)", grid_value_at(cuts, "_ingot_unit"), type),
                     ingot_sql(scope, "CAST(%s AS %s)", grid_end_of(cuts, "_ingot_unit"), type)));
    const char *end = cursor_bound(scope, self->binding, self->covered.high);
    add_scan(self, track, track->relation->sql,
             proof_filter(scope, track->proved,
                          ingot_sql(scope, "CAST(%{least}(%s, %s) AS %s)",
                                    grid_value_at(cuts, limit), end, type),
                          end));
}

static void add_track(batch_search *self, const cursor_track *track)
{
    const char *value = ingot_sql(self->scope, "%I", track->column->name);
    const bool is_direct = track->proved == NULL || proof_is_direct(track->proved);
    if (is_direct) {
        add_scan(self, track,
                 track->column->seekable ? first_values(self, track) : track->relation->sql,
                 reading_within(self->scope, self->binding, self->covered, value));
    } else if (track->column->seekable && !self->binding->integer &&
               self->cuts.units_a_batch * ingot_grain_length(self->cuts.unit) <=
                   ingot_grain_length(INGOT_GRAIN_WEEK)) {
        add_probes(self, track);
    } else {
        add_scan(self, track, track->relation->sql,
                 reading_track_within(self->scope, self->binding, self->covered, track));
    }
}

static ingot_status find_starts(ingot_ctx *ctx, batch_search *self, const ingot_window *window,
                                const ingot_relation *emptied)
{
    const cursor_binding *binding = self->binding;
    if (binding->tracks.count == 0) {
        ingot_append(&self->sql, every_batch(self, "NULL"));
        return INGOT_OK;
    }
    for (size_t i = 0; i < binding->tracks.count; i++) {
        if (binding->tracks.items[i].input != NULL) {
            add_track(self, &binding->tracks.items[i]);
        }
    }
    /* Where the cursor is not proved to come from the inputs, only the query knows its rows. */
    if (!binding->proof.complete && !tracks_obey_orders(binding)) {
        const ingot_window *covered = NULL;
        const char *sql = NULL;
        INGOT_TRY(reading_between(ctx, window, self->covered.low, self->covered.high, &covered));
        INGOT_TRY(reading_render(ctx, covered, &sql));
        add_scan(self, &(cursor_track){.column = binding->column},
                 cursor_output(self->scope, binding, sql), "TRUE");
    }
    if (emptied != NULL) {
        batch_search replaced = *self;
        replaced.covered.low = window->start;
        add_track(&replaced, &(cursor_track){.relation = emptied, .column = binding->column});
        self->sql = replaced.sql;
    }
    return INGOT_OK;
}

enum { LOW, HIGH, START, HOLDS_VALUES, REPLACES };

static ingot_status ask_bounds(ingot_ctx *ctx, const batch_search *self, const ingot_window *window,
                               const ingot_rows **bounds)
{
    ingot_scope *scope = self->scope;
    const char *start = cursor_value(scope, self->binding, window->start);
    /* In a WHERE, the comparison would be pushed down, and worked out for every row of a track. */
    const char *sql = ingot_sql(
        scope,
        "SELECT low, high, %{greatest}(low, %s), low < high, %s < high\n"
        "FROM (\n"
        "    SELECT %{greatest}(%s, %s) AS low,\n"
        "        %{least}(%s, %s) AS high\n"
        "    FROM %Q AS starts\n"
        ") AS batches\n"
        "ORDER BY low",
        start, start, grid_value_at(&self->cuts, "unit"),
        cursor_value(scope, self->binding, self->covered.low), grid_end_of(&self->cuts, "unit"),
        cursor_value(scope, self->binding, self->covered.high), self->sql.text);
    return ingot_query(ctx->adapter, sql, bounds);
}

static bool holds(const ingot_rows *bounds, size_t row, size_t column)
{
    return ingot_equal(ingot_cell(bounds, row, column), "t");
}

static const ingot_window *new_batch(ingot_scope *scope, const ingot_window *window,
                                     const ingot_rows *bounds, size_t row, cursor_span reads,
                                     bool is_last)
{
    cursor_binding binding = *window->binding;
    const char *end = ingot_cell(bounds, row, HIGH);
    const bool replaces = holds(bounds, row, REPLACES);
    binding.query_start = ingot_cell(bounds, row, LOW);
    binding.query_end = end;
    binding.reads_behind &= !ingot_equal(binding.query_start, ingot_cell(bounds, row, START));
    ingot_window *batch =
        reading_new_window(scope, &binding, replaces ? ingot_cell(bounds, row, START) : NULL,
                           replaces ? end : NULL, reads);
    batch->start = binding.query_start;
    batch->end = end;
    batch->requested = window->requested;
    batch->progress = is_last ? window->progress : progress_of_batch(scope, window, end, !replaces);
    return batch;
}

ingot_status batches_split(ingot_ctx *ctx, const ingot_window *window,
                           const ingot_relation *emptied, ingot_windows *batches)
{
    ingot_scope *scope = ctx->scope;
    const cursor_binding *binding = window->binding;
    batch_search self = {scope,
                         binding,
                         grid_of(scope, window),
                         {true, binding->query_start, window->end},
                         ingot_new_buffer(scope)};
    *batches = (ingot_windows){0};
    if (self.cuts.units_a_batch <= 0 || (!binding->integer && self.cuts.unit == INGOT_GRAIN_NONE)) {
        return ingot_fail(scope, "invalid_option", "the batch size does not suit cursor \"%s\"",
                          binding->column->name);
    }
    if (window->end == NULL) {
        return INGOT_OK;
    }
    const ingot_rows *bounds = NULL;
    INGOT_TRY(find_starts(ctx, &self, window, emptied));
    INGOT_TRY(ask_bounds(ctx, &self, window, &bounds));

    size_t count = bounds->count;
    while (count > 0 && !holds(bounds, count - 1, HOLDS_VALUES)) {
        count--;
    }
    cursor_span left = binding->reads;
    for (size_t i = 0; i < count; i++) {
        const bool is_last = i + 1 == count;
        const cursor_span reads =
            is_last ? left : (cursor_span){true, left.low, ingot_cell(bounds, i, HIGH)};
        if (holds(bounds, i, HOLDS_VALUES)) {
            INGOT_PUSH(scope, *batches, new_batch(scope, window, bounds, i, reads, is_last));
            left.low = reads.high;
        }
    }
    return INGOT_OK;
}

/* The strays come with the last batch. */
const char *batches_order(ingot_ctx *ctx, const ingot_window *window)
{
    ingot_scope *scope = ctx->scope;
    const grid cuts = grid_of(scope, window);
    const ingot_column *column = window->binding->column;
    const char *value = ingot_sql(scope, "%I", column->name);
    return ingot_sql(scope, "CASE WHEN %s THEN %s ELSE 1e30 END",
                     marks_finite(scope, column, value),
                     grid_batch_of(&cuts, cursor_convert(scope, window->binding, column, value)));
}
