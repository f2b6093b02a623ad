#include "edits.h"

edit_watch edits_new_watch(ingot_ctx *ctx)
{
    return (edit_watch){.log = INGOT_MAKE(ctx->scope, ingot_change_log, .view = ctx->destination,
                                          .table = ctx->destination)};
}

void edits_probe(ingot_ctx *ctx, edit_watch *self)
{
    self->probe = ingot_queue_query(
        ctx->adapter, ingot_sql(ctx->scope, "SELECT 1 FROM %s LIMIT 1", ctx->destination->sql),
        NULL, 0);
}

bool edits_were_unwatched(const ingot_value *state)
{
    return ingot_get(state, "own_log") == NULL;
}

const char *edits_find(const edit_watch *self, const ingot_value *state)
{
    if (edits_were_unwatched(state)) {
        return NULL;
    }
    if (!self->log->intact || !ingot_is(state, "own_log", self->log->epoch)) {
        return "the view may have been changed outside a refresh, while its capture was "
               "interrupted";
    }
    if (self->log->count > 0) {
        return "rows of the view were changed outside a refresh";
    }
    /* A crash empties an unlogged table, which fires no trigger. */
    return ingot_get_boolean(state, "has_rows", false) && self->probe->count == 0
               ? "the view has lost its rows, as an unlogged table does in a crash"
               : NULL;
}

void edits_save_state(ingot_ctx *ctx, const edit_watch *self, ingot_value *state)
{
    ingot_put_text(ctx->scope, state, "own_log", self->is_sound ? self->log->epoch : "none");
    ingot_put(ctx->scope, state, "has_rows",
              ingot_new_boolean(ctx->scope, self->is_sound && self->probe->count > 0));
}
