/*
 * The logs are read, the rows recomputed and the entries deleted under one snapshot. So exactly
 * the changes that the new rows reflect are forgotten, in whatever order writers commit, and a
 * refresh that fails or is killed forgets none.
 */
#include "incremental.h"

#include <ingot/writes.h>

#include "capturing.h"
#include "verify.h"

/* The engine may evaluate the filter on rows that the query's own conditions exclude, and fail
 * there, as by dividing by zero. The refresh then becomes a full one, which still fails if the data
 * is at fault. */
static ingot_status stage_delta(ingot_ctx *ctx, refresh *self, const ingot_relation **delta)
{
    const char *sql = ingot_sql(ctx->scope, "SELECT * FROM %Q AS model\nWHERE %s", ctx->sql,
                                keys_query_condition(ctx, &self->analysis, &self->keys));
    const ingot_status status = ingot_stage_as(ctx, sql, INGOT_DELTA, delta);
    const ingot_error *error = ctx->scope->error;
    if (status == INGOT_FAILED && error->sqlstate != NULL &&
        strncmp(error->sqlstate, "22", 2) == 0 && !refresh_policy_is(ctx, "incremental_strict")) {
        refresh_give_up(self, ingot_format(ctx->scope, "the touched rows were not computed: %s",
                                           error->message));
    }
    return status;
}

/* The adapter may have truncated the view. The epochs are read again, so that the next refresh does
 * not take that for another writer's TRUNCATE. */
static ingot_status renew_epochs(ingot_ctx *ctx, refresh *self)
{
    const ingot_capture *capture = ctx->adapter->engine->capture;
    const char *obstacle = NULL;
    INGOT_TRY(capture->inspect(ctx->adapter, &(ingot_change_logs){&self->edits.log, 1, 1}));
    return capture->inspect_view(ctx->adapter, ctx->destination, ctx->options, &obstacle,
                                 &self->analysis.view_epoch);
}

static ingot_status replace_rows(ingot_ctx *ctx, refresh *self)
{
    ingot_write write = {.size = sizeof write,
                         .strategy = INGOT_WRITE_DELETE_INSERT,
                         .target = ctx->existing,
                         .window = keys_stored_condition(ctx, &self->analysis, &self->keys)};
    INGOT_TRY(stage_delta(ctx, self, &write.source));
    INGOT_TRY(ingot_audit_delta(ctx, write.source));
    INGOT_TRY(ingot_write_rows(ctx, &write, NULL));
    INGOT_TRY(ctx->existing->may_be_replicated ? renew_epochs(ctx, self) : INGOT_OK);
    edits_probe(ctx, &self->edits);
    return self->edits.log->intact
               ? ctx->adapter->engine->capture->forget(ctx->adapter, self->edits.log, NULL)
               : INGOT_OK;
}

static ingot_status apply_changes(ingot_ctx *ctx, void *argument)
{
    refresh *self = argument;
    const ingot_change_logs *logs = &self->analysis.logs;
    INGOT_TRY(refresh_assess(ctx, self));
    if (self->kind == REFRESH_FULL) {
        return ingot_fail(ctx->scope, "needs_full_refresh", "%s", self->reason);
    }
    ingot_count_rows(ctx, 0);
    if (self->kind == REFRESH_INCREMENTAL && self->keys.count > 0) {
        INGOT_TRY(replace_rows(ctx, self));
    }
    for (size_t i = 0; i < logs->count; i++) {
        if (logs->items[i]->count > 0) {
            INGOT_TRY(ctx->adapter->engine->capture->forget(ctx->adapter, logs->items[i], NULL));
        }
    }
    INGOT_TRY(verify_if_asked(ctx, ctx->destination));
    INGOT_TRY(ctx->run_audits(ctx, ctx->existing, NULL));
    INGOT_TRY(ingot_flush(ctx->adapter));
    self->edits.is_sound = self->edits.log->intact;
    refresh_save_state(ctx, self);
    return INGOT_OK;
}

ingot_status incremental_refresh(ingot_ctx *ctx, refresh *self)
{
    if (edits_were_unwatched(self->state)) {
        INGOT_TRY(capturing_start(ctx, self->edits.log, &(const char *){NULL}));
    }
    const ingot_status status =
        ingot_transact(ctx, INGOT_PUBLISH | INGOT_SNAPSHOT, apply_changes, self);
    if (status != INGOT_FAILED || self->kind != REFRESH_FULL) {
        return status;
    }
    ctx->scope->error = NULL;
    return refresh_check_strict(ctx, self);
}

ingot_status incremental_plan(ingot_ctx *ctx, refresh *self)
{
    INGOT_TRY(ingot_connection_begin(ctx->adapter, INGOT_SNAPSHOT));
    const ingot_status status = refresh_assess(ctx, self);
    ingot_connection_rollback(ctx->adapter);
    INGOT_TRY(status);
    return self->kind == REFRESH_FULL ? refresh_check_strict(ctx, self) : INGOT_OK;
}
