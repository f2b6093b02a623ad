#include "execute/publish/replication.h"

#include "connection/retry.h"
#include "state/protection.h"

ingot_status replication_ready(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const ingot_adapter *engine = ctx->adapter->engine;
    if (ctx->existing == NULL || !ctx->existing->may_be_replicated ||
        engine->ready_replication == NULL ||
        !protection_is_own_table(self->ledger->record, self->node)) {
        return INGOT_OK;
    }
    retry waiting = retry_start(ctx->adapter);
    ingot_status status = INGOT_OK;
    do {
        status = engine->ready_replication(ctx->adapter, ctx->existing);
    } while (retry_again(&waiting, &status));
    if (status != INGOT_RETRY) {
        return status;
    }
    const char *cause = ctx->scope->error != NULL ? ctx->scope->error->message : NULL;
    ingot_fail(ctx->scope, "lock_timeout", "could not lock \"%s\" to set its replica identity",
               ingot_display(ctx->scope, ctx->existing));
    ingot_set_detail(ctx->scope, cause);
    return ingot_hint(ctx->scope, "end the transactions that use it, or raise settings.lock_wait");
}
