/*
 * An input may drop its older rows, as one with a retention period or a landing table does. The
 * stored rows that came from them cannot be computed again.
 *
 * For each proved input, the progress holds values of its column: `first`, the least that it has
 * ever had, and `low` and `high`, its extremes when it last had rows. A least value that has risen
 * shows a loss. `intact` is then the cursor from which none is known, and `drained` says that a run
 * found none of the earlier rows left. Both are forgotten if the first rows come back.
 */
#include "execute/versions/ancestry.h"
#include "execute/versions/lineage.h"
#include "services/calendar.h"
#include "services/cursor/axis.h"
#include "services/cursor/search.h"
#include "services/cursor/tracks.h"

enum { FIRST, LOW, HIGH, INTACT, DRAINED, SPLIT };

ingot_status purges_find_moving(window_search *self)
{
    job *owner = job_of(self->ctx);
    for (size_t i = 0; i < self->binding->tracks.count; i++) {
        cursor_track *track = &self->binding->tracks.items[i];
        const ingot_value *lineage = NULL;
        if (track->input != NULL) {
            const node *input = lineage_node(self->ctx->scope, owner->run->compiled, track->input);
            INGOT_TRY(ancestry_get(owner, input, &lineage));
        }
        track->moves = lineage_has_moves(lineage);
    }
    return INGOT_OK;
}

static const ingot_value *noted(const window_search *self, size_t index)
{
    return ingot_get(ingot_get(self->earlier, "inputs"),
                     tracks_key(self->ctx->scope, self->binding, index));
}

/* SQL: whether a lesser value of the column would lead to the same cursor as `low`. */
static const char *may_be_cut(const window_search *self, const cursor_track *track)
{
    ingot_scope *scope = self->ctx->scope;
    if (proof_is_direct(track->proved) || !calendar_holds(track->column)) {
        return "FALSE";
    }
    const char *before = ingot_sql(scope, track->column->family == INGOT_FAMILY_DATE
                                              ? "CAST(%{shift_time}(low, 0, -1, 0) AS DATE)"
                                              : "%{shift_time}(low, 0, 0, -1)");
    return ingot_sql(scope, "%s = %s", cursor_of_track(scope, self->binding, track, before),
                     cursor_of_track(scope, self->binding, track, "low"));
}

/* The period of the last `high` was still open, so it is in doubt only once all its rows are gone.
 */
static const char *intact_from(const window_search *self, const cursor_track *track,
                               const ingot_value *before)
{
    ingot_scope *scope = self->ctx->scope;
    const cursor_binding *binding = self->binding;
    const char *least = cursor_of_track(scope, binding, track, "low");
    const char *last = cursor_of_track(scope, binding, track, "last_high");
    const char *whole =
        ingot_sql(scope, "CASE WHEN %s THEN %s ELSE %s END", may_be_cut(self, track),
                  cursor_past_value(scope, binding, least), least);
    const char *past_last = cursor_past_value(scope, binding, last);
    return ingot_sql(
        scope,
        "CASE WHEN low IS NULL THEN %s WHEN low > first_low THEN %{least}(%s, %{greatest}(\n"
        "        %s, CASE WHEN low <= last_low THEN NULL WHEN %s > %s THEN %s\n"
        "            WHEN %s = %s THEN %s ELSE %s END)) END",
        past_last, whole, cursor_value(scope, binding, ingot_get_text(before, "intact", NULL)),
        least, last, past_last, least, last, least, whole);
}

static const char *noted_value(ingot_scope *scope, const cursor_track *track,
                               const ingot_value *before, const char *key)
{
    return ingot_sql(scope, "CAST(%L AS %s)", ingot_get_text(before, key, NULL),
                     track->column->type);
}

const char *purges_columns(const window_search *self, size_t index, const char *high,
                           const char **from)
{
    ingot_scope *scope = self->ctx->scope;
    const cursor_track *track = &self->binding->tracks.items[index];
    const ingot_value *before = noted(self, index);
    const int32_t strategy = self->binding->cursor->strategy;
    *from = "";
    if (track->proved == NULL || track->moves ||
        (strategy != INGOT_WRITE_DELETE_INSERT && strategy != INGOT_WRITE_MERGE)) {
        return "";
    }
    const char *least = cursor_of_track(scope, self->binding, track, "low");
    *from = ingot_sql(
        scope, ",\n    (SELECT %s AS first_low, %s AS last_low, %s AS last_high) AS noted",
        noted_value(scope, track, before, "first"), noted_value(scope, track, before, "low"),
        noted_value(scope, track, before, "high"));
    return ingot_sql(
        scope,
        ",\n    %{least}(low, first_low), low, CAST(%{greatest}(low, %s) AS %s),\n    %s,\n"
        "    COALESCE(low > last_high OR %s AND low > first_low, last_high IS NOT NULL),\n"
        "    CASE WHEN low > last_high AND %s = %s THEN %s END",
        high, track->column->type, intact_from(self, track, before),
        ingot_get_boolean(before, "drained", false) ? "TRUE" : "FALSE", least,
        cursor_of_track(scope, self->binding, track, "last_high"), least);
}

void purges_take(window_search *self, size_t index, const ingot_rows *answer, size_t first)
{
    ingot_scope *scope = self->ctx->scope;
    cursor_binding *binding = self->binding;
    if (answer->columns.count == first) {
        return;
    }
    const bool is_drained = ingot_equal(ingot_cell(answer, 0, first + DRAINED), "t");
    const char *split = ingot_cell(answer, 0, first + SPLIT);
    self->extremes[index].intact = ingot_cell(answer, 0, first + INTACT);
    binding->kept.strays |= is_drained;
    binding->kept.split = split != NULL ? split : binding->kept.split;

    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "first", ingot_cell(answer, 0, first + FIRST));
    ingot_put_text(scope, entry, "low", ingot_cell(answer, 0, first + LOW));
    ingot_put_text(scope, entry, "high", ingot_cell(answer, 0, first + HIGH));
    ingot_put_text(scope, entry, "intact", self->extremes[index].intact);
    ingot_put(scope, entry, "drained", is_drained ? ingot_new_boolean(scope, true) : NULL);
    self->inputs = self->inputs != NULL ? self->inputs : ingot_new_value(scope, INGOT_MAPPING);
    /* An input may be empty only while it is being filled again. */
    ingot_put(scope, self->inputs, tracks_key(scope, binding, index),
              ingot_get(entry, "low") != NULL ? entry : noted(self, index));
}

const char *purges_intact_from(const window_search *self)
{
    ingot_scope *scope = self->ctx->scope;
    ingot_buffer values = ingot_new_buffer(scope);
    ingot_append(&values, cursor_value(scope, self->binding, NULL));
    for (size_t i = 0; i < self->binding->tracks.count; i++) {
        ingot_append_sql(&values, ", %s",
                         cursor_value(scope, self->binding, self->extremes[i].intact));
    }
    return ingot_sql(scope, "%{greatest}(%s)", values.text);
}
