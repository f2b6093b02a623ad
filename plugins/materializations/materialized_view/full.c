/*
 * Capture starts, and the logs are marked, before the query runs. The entries from before the mark
 * are forgotten once the new rows are published. A later entry may be reflected in those rows
 * already, which only has its keys computed once more.
 */
#include "full.h"

#include <stdlib.h>

#include "capturing.h"
#include "verify.h"

typedef struct rebuild {
    refresh *refresh;
    const char *mark;
    const ingot_relation *staged;
} rebuild;

static ingot_status start_capture(ingot_ctx *ctx, rebuild *self)
{
    const ingot_capture *capture = ctx->adapter->engine->capture;
    analysis *analysed = &self->refresh->analysis;
    bool installed = false;
    INGOT_TRY(capture->inspect(ctx->adapter, &analysed->logs));
    for (size_t i = 0; i < analysed->logs.count; i++) {
        ingot_change_log *log = analysed->logs.items[i];
        INGOT_TRY(log->intact ? INGOT_OK : capturing_start(ctx, log, &analysed->obstacle));
        if (analysed->obstacle != NULL) {
            return INGOT_OK;
        }
        installed |= !log->intact;
    }
    if (installed) {
        INGOT_TRY(capture->inspect(ctx->adapter, &analysed->logs));
    }
    return capture->mark(ctx->adapter, &self->mark);
}

static ingot_status stage_rows(ingot_ctx *ctx, void *argument)
{
    rebuild *self = argument;
    INGOT_TRY(ingot_stage_as(ctx, ctx->sql, self->refresh->native ? INGOT_AS_NATIVE_VIEW : 0,
                             &self->staged));
    return verify_if_asked(ctx, self->staged);
}

/* A new table has no triggers, so its capture starts only now. */
static ingot_status watch_view(ingot_ctx *ctx, edit_watch *edits)
{
    const ingot_capture *capture = ctx->adapter->engine->capture;
    const ingot_change_logs own = {&edits->log, 1, 0};
    const char *failure = NULL;
    INGOT_TRY(capture->inspect(ctx->adapter, &own));
    if (edits->log->intact) {
        return INGOT_OK;
    }
    INGOT_TRY(capturing_start(ctx, edits->log, &failure));
    return capture->inspect(ctx->adapter, &own);
}

/* This need not commit with the rows. If it is lost, the next refresh only does more work. */
static ingot_status after_publishing(ingot_ctx *ctx, void *argument)
{
    const rebuild *self = argument;
    const ingot_capture *capture = ctx->adapter->engine->capture;
    analysis *analysed = &self->refresh->analysis;
    edit_watch *edits = &self->refresh->edits;
    const char *obstacle = NULL;
    INGOT_TRY(edits->log->intact ? capture->forget(ctx->adapter, edits->log, NULL) : INGOT_OK);
    edits_probe(ctx, edits);
    /* A writer may have come between the publication and the start of capture. */
    const ingot_rows *held = ingot_queue_query(
        ctx->adapter, ingot_sql(ctx->scope, "SELECT COUNT(*) FROM %s", ctx->destination->sql), NULL,
        0);
    for (size_t i = 0; i < analysed->logs.count; i++) {
        INGOT_TRY(capture->forget(ctx->adapter, analysed->logs.items[i], self->mark));
    }
    INGOT_TRY(capture->inspect_view(ctx->adapter, ctx->destination, ctx->options, &obstacle,
                                    &analysed->view_epoch));
    edits->is_sound =
        edits->log->intact && strtoll(ingot_cell(held, 0, 0), NULL, 10) == self->staged->rows;
    refresh_save_state(ctx, self->refresh);
    return INGOT_OK;
}

static ingot_status replace_view(ingot_ctx *ctx, refresh *refreshing)
{
    rebuild self = {.refresh = refreshing};
    analysis *analysed = &refreshing->analysis;
    if (analysed->obstacle == NULL) {
        INGOT_TRY(start_capture(ctx, &self));
    }
    INGOT_TRY(verify_is_asked(ctx) ? ingot_transact(ctx, INGOT_SNAPSHOT, stage_rows, &self)
                                   : stage_rows(ctx, &self));
    analysed->view_epoch = NULL;
    refresh_save_state(ctx, refreshing);
    INGOT_TRY(ingot_audit_and_promote(ctx, self.staged));
    if (analysed->obstacle != NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(watch_view(ctx, &refreshing->edits));
    return ingot_transact(ctx, 0, after_publishing, &self);
}

/* The stored query has the drop rules in it. Counting rows, and failing, take a pass of their own.
 */
static ingot_status recompute_native_view(ingot_ctx *ctx, void *argument)
{
    const ingot_relation *checked = NULL;
    if (ctx->expectations.count > 0) {
        INGOT_TRY(ingot_stage_as(ctx, ctx->sql, INGOT_AS_VIEW, &checked));
    }
    INGOT_TRY(ctx->adapter->engine->refresh_native_view(ctx->adapter, ctx->existing));
    ingot_mark_written(ctx);
    INGOT_TRY(verify_if_asked(ctx, ctx->destination));
    INGOT_TRY(ctx->run_audits(ctx, ctx->existing, NULL));
    refresh_save_state(ctx, argument);
    return INGOT_OK;
}

/* --full-refresh asks for a new view, whose swap would have to lock readers out. */
static ingot_status would_be_made_the_same(ingot_ctx *ctx, bool *same)
{
    const ingot_adapter *engine = ctx->adapter->engine;
    const ingot_relation *staged = NULL;
    *same = false;
    if (ctx->existing == NULL || ctx->existing->kind != INGOT_NATIVE_VIEW ||
        !INGOT_HAS(engine, can_refresh_native_view) || engine->can_refresh_native_view == NULL) {
        return INGOT_OK;
    }
    if (ctx->planning) {
        return engine->can_refresh_native_view(ctx->adapter, ctx->existing, ctx->sql, same);
    }
    /* Staging adds the drop rules, as it did to the stored query. The rollback forgets the rows
     * that it counted, which the refresh counts again. */
    INGOT_TRY(ingot_begin(ctx, 0));
    ingot_status status = ingot_stage_as(ctx, ctx->sql, INGOT_AS_VIEW, &staged);
    if (status == INGOT_OK) {
        status = engine->can_refresh_native_view(ctx->adapter, ctx->existing, staged->query, same);
    }
    ingot_rollback(ctx);
    return status;
}

ingot_status full_is_in_place(ingot_ctx *ctx, const refresh *self, bool *in_place)
{
    ingot_findings findings = {0};
    *in_place = self->native && !self->starts_over;
    if (self->native && ctx->full_refresh) {
        INGOT_TRY(would_be_made_the_same(ctx, in_place));
    }
    if (*in_place) {
        /* The engine expanded the query's stars when it stored it. */
        INGOT_TRY(ingot_compare(ctx, ctx->existing, &findings));
        *in_place = findings.count == 0;
    }
    return INGOT_OK;
}

ingot_status full_refresh(ingot_ctx *ctx, refresh *self)
{
    bool in_place = false;
    INGOT_TRY(full_is_in_place(ctx, self, &in_place));
    if (in_place) {
        ingot_report_text(ctx, "action", "refresh");
        return ingot_transact(ctx, INGOT_PUBLISH | INGOT_SNAPSHOT, recompute_native_view, self);
    }
    const ingot_status status = replace_view(ctx, self);
    if (status == INGOT_OK) {
        const ingot_change_logs kept = refresh_list_logs(ctx, self);
        capturing_stop(ctx, &kept);
    } else if (status == INGOT_FAILED && ctx->existing == NULL) {
        capturing_stop(ctx, &(ingot_change_logs){0});
    }
    return status;
}
