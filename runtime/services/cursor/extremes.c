/* The least and greatest values of the target and the tracks, in one round trip. Each has a
 * statement of its own, so that an index on the column can answer it. */
#include "services/calendar.h"
#include "services/cursor/axis.h"
#include "services/cursor/marks.h"
#include "services/cursor/search.h"
#include "services/cursor/starts.h"

enum { LEAST, GREATEST, SETTLED, PURGES };

typedef struct track_answers {
    const ingot_rows *extremes;
    const ingot_rows *present; /* may be NULL */
    const ingot_rows *strays;  /* likewise */
} track_answers;

static const ingot_rows *queue_greatest(const window_search *self, const cursor_track *track,
                                        int64_t clock)
{
    ingot_scope *scope = self->ctx->scope;
    const char *greatest = marks_greatest(scope, track->relation->sql, track->column,
                                          marks_clock(scope, track->column, clock));
    return ingot_queue_query(
        self->ctx->adapter,
        ingot_sql(scope, "SELECT %s, found.greatest FROM %Q AS found",
                  cursor_of_track(scope, self->binding, track, "found.greatest"), greatest),
        NULL, 0);
}

/* A row dated in the future settles nothing past the present. */
static const char *high_until_now(const window_search *self, const cursor_track *track)
{
    const char *now = marks_clock(self->ctx->scope, track->column, self->ctx->started_at);
    return now == NULL ? "high" : ingot_sql(self->ctx->scope, "%{least}(high, %s)", now);
}

/* A local time is not settled while the clocks are about to go back over it: a later instant then
 * shows how far they will. */
static const char *settled_value(const window_search *self, const cursor_track *track)
{
    ingot_scope *scope = self->ctx->scope;
    const cursor_binding *binding = self->binding;
    const char *last = high_until_now(self, track);
    const char *value = cursor_of_track(scope, binding, track, last);
    if (binding->column->family != INGOT_FAMILY_TIMESTAMP ||
        cursor_coarser(binding->grain, INGOT_GRAIN_HOUR) != INGOT_GRAIN_HOUR) {
        return value;
    }
    const char *later = NULL;
    if (track->proved != NULL && track->column->family == INGOT_FAMILY_TIMESTAMP_TZ) {
        later = cursor_of_track(scope, binding, track,
                                calendar_add_hours(scope, last, CALENDAR_SHIFT_HOURS));
    } else if (binding->clocks_change) {
        const char *before = ingot_sql(scope, "CAST(%s AS %{timestamp_tz})",
                                       calendar_add_hours(scope, value, -CALENDAR_SHIFT_HOURS));
        const char *after = calendar_add_hours(scope, before, (int64_t)2 * CALENDAR_SHIFT_HOURS);
        later = ingot_sql(scope, "CAST(%s AS %{timestamp})", after);
    }
    return later == NULL ? value
                         : ingot_sql(scope, "%{least}(%s, %s)", value,
                                     calendar_add_hours(scope, later, -CALENDAR_SHIFT_HOURS));
}

static track_answers queue_track(const window_search *self, size_t index)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    const cursor_binding *binding = self->binding;
    const cursor_track *track = &binding->tracks.items[index];
    const char *from = track->relation->sql;
    const char *value = ingot_sql(scope, "%I", track->column->name);
    const char *noted = NULL;
    const char *purges = purges_columns(self, index, high_until_now(self, track), &noted);
    const char *extremes = ingot_sql(
        scope,
        "SELECT %s, %s, %s%s\n"
        "FROM (SELECT MIN(%s) AS low, MAX(%s) AS high FROM %s AS track WHERE %s) AS extremes%s",
        cursor_of_track(scope, binding, track, "low"),
        cursor_of_track(scope, binding, track, "high"), settled_value(self, track), purges, value,
        value, from, marks_finite(scope, track->column, value), noted);
    track_answers answers = {.extremes = ingot_queue_query(ctx->adapter, extremes, NULL, 0)};
    if (track->watermark && cursor_waits_for_slowest(binding)) {
        answers.present = queue_greatest(self, track, ctx->started_at);
    }
    if (track->proved != NULL || track->ordered) {
        answers.strays =
            ingot_queue_query(ctx->adapter,
                              ingot_sql(scope, "SELECT COUNT(*) FROM %s AS track WHERE %s", from,
                                        marks_stray(scope, track->column, value, true, true)),
                              NULL, 0);
    }
    return answers;
}

static void take_answers(const track_answers *answers, cursor_track *track, track_extremes *found)
{
    track->has_strays =
        answers->strays != NULL && !ingot_equal(ingot_cell(answers->strays, 0, 0), "0");
    if (answers->extremes == NULL || ingot_cell(answers->extremes, 0, GREATEST) == NULL) {
        return;
    }
    *found = (track_extremes){
        .least = ingot_cell(answers->extremes, 0, LEAST),
        .greatest = ingot_cell(answers->extremes, 0, GREATEST),
        .present = answers->present != NULL ? ingot_cell(answers->present, 0, 0) : NULL,
        .settled = ingot_cell(answers->extremes, 0, SETTLED),
    };
}

ingot_status extremes_read(window_search *self, bool of_target)
{
    ingot_ctx *ctx = self->ctx;
    const ingot_position *position = self->position;
    cursor_binding *binding = self->binding;
    const size_t count = binding->tracks.count;
    const ingot_rows *stored = NULL;
    if (of_target) {
        const cursor_track target = {.relation = position->target, .column = binding->column};
        stored =
            queue_greatest(self, &target, position->clock != 0 ? position->clock : ctx->started_at);
    }
    track_answers *answers = ingot_allocate(ctx->scope, (count + 1) * sizeof *answers);
    for (size_t i = 0; i < count; i++) {
        if (binding->tracks.items[i].relation != NULL) {
            answers[i] = queue_track(self, i);
        }
    }
    const start_answers starts = self->extremes == NULL ? starts_queue(self) : (start_answers){0};
    INGOT_TRY(rereads_list_open(self));
    INGOT_TRY(ingot_flush(ctx->adapter));
    starts_take(self, &starts);

    if (stored != NULL) {
        self->stored = ingot_cell(stored, 0, 0);
        self->stored_exactly = ingot_cell(stored, 0, 1);
    }
    self->extremes = ingot_allocate(ctx->scope, (count + 1) * sizeof *self->extremes);
    for (size_t i = 0; i < count; i++) {
        take_answers(&answers[i], &binding->tracks.items[i], &self->extremes[i]);
        if (answers[i].extremes != NULL) {
            purges_take(self, i, answers[i].extremes, PURGES);
        }
    }
    return INGOT_OK;
}
