/*
 * Capture starts, and the logs are marked, before the query runs. The entries from before the mark
 * are forgotten once the new rows are published. A later entry may be reflected in those rows
 * already, which only has its keys computed once more.
 */
#include "full.h"

#include "verify.h"

/* How often a view that can do without capture tries for the lock that starting it takes. */
enum { INSTALL_ATTEMPTS = 3, PAUSE_MS = 100 };

typedef struct rebuild {
    refresh *refresh;
    const char *mark;
    const ingot_relation *staged;
} rebuild;

typedef ingot_status (*log_operation)(ingot_connection *, const ingot_change_log *);

static ingot_status attempt(ingot_ctx *ctx, log_operation operation, const ingot_change_log *log)
{
    INGOT_TRY(ingot_connection_begin(ctx->adapter, INGOT_IMPATIENT));
    return ingot_connection_end(ctx->adapter, operation(ctx->adapter, log));
}

static ingot_status install_step(ingot_ctx *ctx, void *log)
{
    return ctx->adapter->engine->capture->install(ctx->adapter, log);
}

/* The host would name those who lock the view, but it is the table that is busy. */
static ingot_status install_patiently(ingot_ctx *ctx, ingot_change_log *log)
{
    const char *blockers = NULL;
    const ingot_status status = ingot_transact(ctx, 0, install_step, log);
    if (status != INGOT_FAILED || !ingot_equal(ctx->scope->error->code, "lock_timeout")) {
        return status;
    }
    INGOT_TRY(ctx->adapter->engine->find_blockers(ctx->adapter, log->table, &blockers));
    ingot_fail(ctx->scope, "lock_timeout", "could not lock \"%s\" to capture its changes%s%s",
               ingot_display(ctx->scope, log->table), blockers != NULL ? ": blocked by " : "",
               blockers != NULL ? blockers : "");
    return ingot_hint(ctx->scope, "end that transaction, or raise settings.lock_wait");
}

static ingot_status install(ingot_ctx *ctx, ingot_change_log *log)
{
    if (!refresh_policy_is(ctx, "auto")) {
        return install_patiently(ctx, log);
    }
    ingot_status status = attempt(ctx, ctx->adapter->engine->capture->install, log);
    for (int i = 1; status == INGOT_RETRY && i < INSTALL_ATTEMPTS; i++) {
        ctx->scope->error = NULL;
        INGOT_TRY(ingot_pause(ctx->adapter, PAUSE_MS));
        status = attempt(ctx, ctx->adapter->engine->capture->install, log);
    }
    return status;
}

/* Only the strict policy fails for want of capture; the others try again at the next refresh. */
static ingot_status start_capture(ingot_ctx *ctx, rebuild *self)
{
    const ingot_capture *capture = ctx->adapter->engine->capture;
    analysis *analysed = &self->refresh->analysis;
    bool installed = false;
    INGOT_TRY(capture->inspect(ctx->adapter, &analysed->logs));
    for (size_t i = 0; i < analysed->logs.count; i++) {
        ingot_change_log *log = analysed->logs.items[i];
        const ingot_status status = log->intact ? INGOT_OK : install(ctx, log);
        if ((status == INGOT_FAILED || status == INGOT_RETRY) &&
            !refresh_policy_is(ctx, "incremental_strict")) {
            analysed->obstacle = ctx->scope->error->message;
            ctx->scope->error = NULL;
            ingot_log(ctx, INGOT_LOG_WARNING,
                      "capture on \"%s\" could not be started, so the next refresh is full too: %s",
                      ingot_display(ctx->scope, log->table), analysed->obstacle);
            return INGOT_OK;
        }
        INGOT_TRY(status);
        installed |= !log->intact;
    }
    if (installed) {
        INGOT_TRY(capture->inspect(ctx->adapter, &analysed->logs));
    }
    return capture->mark(ctx->adapter, &self->mark);
}

static bool is_listed(const ingot_change_logs *logs, const ingot_change_log *sought)
{
    for (size_t i = 0; i < logs->count; i++) {
        if (ingot_equal(logs->items[i]->table->sql, sought->table->sql)) {
            return true;
        }
    }
    return false;
}

/* A log that nothing drains would grow for ever. One that is busy now is left to the next full
 * refresh, or to `ingot prune`; nothing here changes how the model ends. */
static void stop_capture(ingot_ctx *ctx, const ingot_change_logs *kept)
{
    const ingot_capture *capture = ctx->adapter->engine->capture;
    ingot_error *error = ctx->scope->error;
    ingot_change_logs logs = {0};
    if (capture != NULL && capture->list(ctx->adapter, ctx->destination, &logs) == INGOT_OK) {
        for (size_t i = 0; i < logs.count; i++) {
            if (!is_listed(kept, logs.items[i]) &&
                attempt(ctx, capture->remove, logs.items[i]) != INGOT_OK) {
                ingot_log(ctx, INGOT_LOG_WARNING, "unused capture on \"%s\" was not removed: %s",
                          ingot_display(ctx->scope, logs.items[i]->table),
                          ctx->scope->error->message);
            }
        }
    }
    ctx->scope->error = error;
}

static ingot_status stage_rows(ingot_ctx *ctx, void *argument)
{
    rebuild *self = argument;
    INGOT_TRY(ingot_stage_as(ctx, ctx->sql, self->refresh->native ? INGOT_AS_NATIVE_VIEW : 0,
                             &self->staged));
    return verify_if_asked(ctx, self->staged);
}

/* Nothing here needs to commit with the rows: without it, the next refresh only does more. */
static ingot_status settle(ingot_ctx *ctx, void *argument)
{
    const rebuild *self = argument;
    const ingot_capture *capture = ctx->adapter->engine->capture;
    analysis *analysed = &self->refresh->analysis;
    const char *obstacle = NULL;
    for (size_t i = 0; i < analysed->logs.count; i++) {
        INGOT_TRY(capture->forget(ctx->adapter, analysed->logs.items[i], self->mark));
    }
    INGOT_TRY(capture->inspect_view(ctx->adapter, ctx->destination, ctx->options, &obstacle,
                                    &analysed->view_epoch));
    refresh_remember(ctx, self->refresh);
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
    refresh_remember(ctx, refreshing);
    INGOT_TRY(ingot_audit_and_promote(ctx, self.staged));
    return analysed->obstacle == NULL ? ingot_transact(ctx, 0, settle, &self) : INGOT_OK;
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
    refresh_remember(ctx, argument);
    return INGOT_OK;
}

ingot_status full_is_in_place(ingot_ctx *ctx, const refresh *self, bool *in_place)
{
    ingot_findings findings = {0};
    *in_place = self->native && !self->afresh;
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
        stop_capture(ctx, &self->analysis.logs);
    } else if (status == INGOT_FAILED && ctx->existing == NULL) {
        stop_capture(ctx, &(ingot_change_logs){0});
    }
    return status;
}
