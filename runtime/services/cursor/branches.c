/*
 * The branches of a UNION ALL each keep their own pace, though the model has only one window.
 *
 * Each run notes where a model over that branch alone would start next, and a checksum of the
 * branch's rows from there on. A later run that finds either changed reads again from that place.
 * The greatest value would not tell, since a new row may tie it or fall in its period. A branch
 * that stands still holds nothing back.
 */
#include "services/cursor/axis.h"
#include "services/cursor/reading.h"
#include "services/cursor/search.h"
#include "services/cursor/tracks.h"

/* A sum does not depend on the order of the rows. Engines share no cast from hexadecimal. */
#define CHECKSUM                                                                                   \
    "SUM(CAST(TRANSLATE(SUBSTR(%{md5}(%{row_text}(_ingot_row)), 1, 18), 'abcdef', '012345')"       \
    " AS BIGINT))"

static bool has_branches(const cursor_binding *binding)
{
    size_t proved = 0;
    for (size_t i = 0; i < binding->tracks.count; i++) {
        proved += binding->tracks.items[i].proved != NULL;
    }
    return proved > (binding->proof.complete ? 1U : 0U);
}

/* One row, with a column for each track. */
static ingot_status ask_starts(const window_search *self, const ingot_rows **starts)
{
    ingot_scope *scope = self->ctx->scope;
    const cursor_binding *binding = self->binding;
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < binding->tracks.count; i++) {
        const char *settled = cursor_value(scope, binding, self->extremes[i].settled);
        ingot_separate(&list, ", ");
        ingot_append(&list, cursor_back(scope, binding, settled, binding->cursor->lookback));
    }
    return ingot_query(self->ctx->adapter, ingot_sql(scope, "SELECT %s", list.text), starts);
}

/* NULL for a track that is not a branch, or that has no rows. */
static const ingot_rows *queue_checksum(const window_search *self, const cursor_track *track,
                                        const char *start)
{
    ingot_scope *scope = self->ctx->scope;
    if (track->proved == NULL || start == NULL) {
        return NULL;
    }
    const char *sql = ingot_sql(
        scope, "SELECT " CHECKSUM "\nFROM %s AS _ingot_row WHERE %s", track->relation->sql,
        reading_track_within(scope, self->binding, (cursor_span){true, start}, track));
    return ingot_queue_query(self->ctx->adapter, sql, NULL, 0);
}

/* A branch that has never had a row gets an empty entry. One with no entry is new to the query, and
 * its past is a matter for `replay_on_change`. */
static void note_branch(window_search *self, size_t index, const char *start,
                        const ingot_rows *checksum)
{
    ingot_scope *scope = self->ctx->scope;
    const char *key = tracks_key(scope, self->binding, index);
    const ingot_value *before = ingot_get(ingot_get(self->earlier, "branches"), key);
    ingot_value *now = ingot_new_value(scope, INGOT_MAPPING);
    if (checksum == NULL) {
        ingot_put(scope, self->branches, key, before != NULL ? before : now);
        return;
    }
    const char *sum = ingot_cell(checksum, 0, 0);
    ingot_put_text(scope, now, "from", start);
    ingot_put_text(scope, now, "checksum", sum);
    ingot_put(scope, self->branches, key, now);
    if (before != NULL && !(ingot_is(before, "from", start) && ingot_is(before, "checksum", sum))) {
        const char *from = ingot_get_text(before, "from", self->extremes[index].least);
        rereads_add(self, cursor_value(scope, self->binding, from));
    }
}

ingot_status branches_find(window_search *self)
{
    ingot_scope *scope = self->ctx->scope;
    const cursor_binding *binding = self->binding;
    if (!has_branches(binding) || cursor_waits_for_slowest(binding)) {
        return INGOT_OK;
    }
    const ingot_rows *starts = NULL;
    INGOT_TRY(ask_starts(self, &starts));
    INGOT_LIST(const ingot_rows *) checksums = {0};
    for (size_t i = 0; i < binding->tracks.count; i++) {
        INGOT_PUSH(scope, checksums,
                   queue_checksum(self, &binding->tracks.items[i], ingot_cell(starts, 0, i)));
    }
    INGOT_TRY(ingot_flush(self->ctx->adapter));
    self->branches = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < checksums.count; i++) {
        if (binding->tracks.items[i].proved != NULL) {
            note_branch(self, i, ingot_cell(starts, 0, i), checksums.items[i]);
        }
    }
    return INGOT_OK;
}
