#include "capturing.h"

#include "refresh.h"

/* Starting capture takes a lock. A view that can do without capture tries for it this often. */
enum { INSTALL_ATTEMPTS = 3, PAUSE_MS = 100 };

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

/* After a lock timeout, the host names the sessions that lock the view. Here it is the captured
 * table that is locked, so the error is written again. */
static ingot_status install_or_name_blockers(ingot_ctx *ctx, ingot_change_log *log)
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
        return install_or_name_blockers(ctx, log);
    }
    ingot_status status = attempt(ctx, ctx->adapter->engine->capture->install, log);
    for (int i = 1; status == INGOT_RETRY && i < INSTALL_ATTEMPTS; i++) {
        ctx->scope->error = NULL;
        INGOT_TRY(ingot_pause(ctx->adapter, PAUSE_MS));
        status = attempt(ctx, ctx->adapter->engine->capture->install, log);
    }
    return status;
}

ingot_status capturing_start(ingot_ctx *ctx, ingot_change_log *log, const char **failure)
{
    const ingot_status status = install(ctx, log);
    if ((status != INGOT_FAILED && status != INGOT_RETRY) ||
        refresh_policy_is(ctx, "incremental_strict")) {
        return status;
    }
    *failure = ctx->scope->error != NULL ? ctx->scope->error->message : "a lock is held";
    ctx->scope->error = NULL;
    ingot_log(ctx, INGOT_LOG_WARNING,
              "capture on \"%s\" could not be started, so the next refresh is full too: %s",
              ingot_display(ctx->scope, log->table), *failure);
    return INGOT_OK;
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
 * refresh, or to `ingot prune`. */
void capturing_stop(ingot_ctx *ctx, const ingot_change_logs *kept)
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
