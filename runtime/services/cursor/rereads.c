/*
 * How far before its window a run reads again, for rows that arrived behind the cursor.
 *
 * A transaction that is open during a run may commit rows behind the values that the run saw. So
 * each run notes the open transactions, each with the value from which that run went on: it was not
 * open at the run before, so its rows are not before that. A later run that finds it ended reads
 * again from there. An open one holds nothing back.
 *
 * A first build has no such value. It notes when the transaction began, if the engine shows that,
 * and a horizon by which the engine can find the rows that were written since.
 */
#include "execute/job.h"
#include "execute/versions/open_transactions.h"
#include "services/calendar.h"
#include "services/cursor/axis.h"
#include "services/cursor/marks.h"
#include "services/cursor/search.h"

static bool follows_transactions(const window_search *self)
{
    const ingot_cursor *cursor = self->binding->cursor;
    return cursor->rereads && !cursor->exclusive && !search_is_requested(self);
}

ingot_status rereads_list_open(window_search *self)
{
    ingot_scope *scope = self->ctx->scope;
    const ingot_value *listed = NULL;
    if (self->open != NULL) {
        return INGOT_OK;
    }
    self->open = ingot_new_value(scope, INGOT_MAPPING);
    if (follows_transactions(self)) {
        INGOT_TRY(open_transactions_list(job_of(self->ctx), self->binding->integer, &listed));
    }
    for (size_t i = 0; listed != NULL && i < listed->items.count; i++) {
        const ingot_value *entry = listed->items.items[i];
        const ingot_value *known = ingot_get(ingot_get(self->earlier, "open"), entry->key);
        ingot_put(scope, self->open, entry->key, known != NULL ? known : entry);
    }
    return INGOT_OK;
}

static void read_everything(window_search *self)
{
    self->rereads_all = true;
    for (size_t i = 0; i < self->binding->tracks.count; i++) {
        rereads_add(self, cursor_value(self->ctx->scope, self->binding, self->extremes[i].least));
    }
}

/* Sets `found` if the engine can tell which rows of the track were written since the horizon. A
 * model's own rows were all written lately, so asking tells nothing of them. */
static ingot_status read_written(window_search *self, const cursor_track *track,
                                 const char *horizon, bool *found)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    const ingot_adapter *engine = ctx->adapter->engine;
    const node *input = ingot_map_get(scope, job_of(ctx)->run->compiled->by_name, track->input);
    const char *written =
        horizon != NULL && engine->written_since != NULL && input->kind == NODE_SOURCE
            ? engine->written_since(scope, track->relation, horizon)
            : NULL;
    *found = false;
    if (written == NULL || ctx->adapter->depth > 0) {
        return INGOT_OK;
    }
    const char *value = ingot_sql(scope, "%I", track->column->name);
    const ingot_rows *least = NULL;
    const ingot_status status = ingot_query(
        ctx->adapter,
        ingot_sql(scope,
                  "SELECT %s FROM (SELECT MIN(%s) AS low FROM %s WHERE %s AND %s) AS written",
                  cursor_of_track(scope, self->binding, track, "low"), value, track->relation->sql,
                  marks_finite(scope, track->column, value), written),
        &least);
    if (status == INGOT_FAILED) {
        /* A role that may read only some columns may not read the system's. */
        scope->error = NULL;
        return INGOT_OK;
    }
    INGOT_TRY(status);
    *found = true;
    rereads_add(self, cursor_value(scope, self->binding, ingot_cell(least, 0, 0)));
    return INGOT_OK;
}

/* An unknown step from the clock to the cursor is taken to be a change of zone. */
static const char *cursor_at(const window_search *self, const cursor_track *track, const char *time)
{
    ingot_scope *scope = self->ctx->scope;
    const char *value =
        ingot_sql(scope, "CAST(CAST(%L AS %{timestamp_tz}) AS %s)", time, track->column->type);
    const char *cursor = cursor_of_track(scope, self->binding, track, value);
    return track->proved != NULL ? cursor : calendar_add_hours(scope, cursor, -26);
}

/* For transactions that were open at a first build, and that the same horizon stands for. */
static ingot_status read_undated(window_search *self, const ingot_value *entry, bool scanned)
{
    const char *began = self->binding->integer ? NULL : ingot_get_text(entry, "began", NULL);
    for (size_t i = 0; i < self->binding->tracks.count; i++) {
        const cursor_track *track = &self->binding->tracks.items[i];
        bool found = false;
        if (track->proved != NULL && self->binding->proof.complete && !(scanned && began != NULL)) {
            INGOT_TRY(read_written(self, track, ingot_get_text(entry, "horizon", NULL), &found));
        }
        if (began != NULL) {
            rereads_add(self, cursor_at(self, track, began));
        } else if (!found) {
            read_everything(self);
        }
    }
    return INGOT_OK;
}

static ingot_status read_ended(window_search *self)
{
    const ingot_value *noted = ingot_get(self->earlier, "open");
    ingot_names seen = {0};
    ingot_names horizons = {0};
    for (size_t i = 0; noted != NULL && i < noted->items.count; i++) {
        const ingot_value *entry = noted->items.items[i];
        const char *text = ingot_to_json(self->ctx->scope, entry);
        const char *horizon = ingot_get_text(entry, "horizon", "");
        if (ingot_get(self->open, entry->key) != NULL || ingot_contains(&seen, text)) {
            continue;
        }
        INGOT_PUSH(self->ctx->scope, seen, text);
        if (ingot_get(entry, "from") != NULL) {
            rereads_add(self, cursor_value(self->ctx->scope, self->binding,
                                           ingot_get_text(entry, "from", NULL)));
        } else {
            INGOT_TRY(read_undated(self, entry, ingot_contains(&horizons, horizon)));
            INGOT_PUSH(self->ctx->scope, horizons, horizon);
        }
    }
    return INGOT_OK;
}

ingot_status rereads_find(window_search *self)
{
    const ingot_cursor *cursor = self->binding->cursor;
    const char *behind = ingot_get_text(self->earlier, "behind", NULL);
    if (!(cursor->rereads || cursor->open_ended) || cursor->exclusive ||
        search_is_requested(self)) {
        return INGOT_OK;
    }
    if (behind != NULL) {
        rereads_add(self, cursor_value(self->ctx->scope, self->binding, behind));
    }
    /* A branch's own window is due to it as a lookback is, whether or not rows have a key. */
    INGOT_TRY(branches_find(self));
    return follows_transactions(self) ? read_ended(self) : INGOT_OK;
}

void rereads_date_open(const window_search *self, const char *reached)
{
    ingot_scope *scope = self->ctx->scope;
    for (size_t i = 0; reached != NULL && i < self->open->items.count; i++) {
        const char *name = self->open->items.items[i]->key;
        if (ingot_get(ingot_get(self->earlier, "open"), name) == NULL) {
            ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
            ingot_put_text(scope, entry, "from", reached);
            ingot_put(scope, self->open, name, entry);
        }
    }
}
