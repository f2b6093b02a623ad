#include "execute/working_tables.h"

#include "connection/retry.h"
#include "execute/transaction.h"
#include "sql/loss.h"
#include "state/working.h"

ingot_staging new_staging(job *self, ingot_connection *connection, int32_t purpose)
{
    const ingot_ctx *ctx = &self->ctx;
    return (ingot_staging){
        .size = sizeof(ingot_staging),
        .relation = working_name(connection, ctx->destination, ++self->serial),
        .purpose = purpose,
        .destination = ctx->existing != NULL ? ctx->existing : ctx->destination,
        .header = self->node->header,
        .named_models = self->node->named_models,
    };
}

ingot_status transfer_rows(ingot_connection *source, ingot_connection *destination,
                           ingot_staging *staging)
{
    struct ArrowArrayStream stream = {0};
    ingot_status status = source->engine->export_rows(source, staging->query, &stream);
    if (status == INGOT_OK) {
        staging->stream = &stream;
        status = destination->engine->import_rows(destination, staging);
        staging->stream = NULL;
    }
    if (status == INGOT_FAILED) {
        loss_explain(source->scope);
    }
    return status;
}

ingot_status copy_input(job *self, const node *input, ingot_connection *source, const char *from,
                        ingot_connection *connection, const char **copy)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_staging staging = new_staging(self, connection, INGOT_STAGE_DELTA);
    staging.query = ingot_sql(ctx->scope, "SELECT * FROM %s AS copied", from);
    staging.destination = ctx->destination;
    staging.header = NULL;

    ingot_status status = INGOT_OK;
    if (connection == ctx->adapter && self->claimed) {
        INGOT_TRY(transaction_begin(ctx, INGOT_TRANSIENT));
        status = transfer_rows(source, connection, &staging);
        ledger_add_working(self, staging.relation, NULL);
        INGOT_TRY(transaction_end(ctx, status));
    } else {
        INGOT_TRY(ingot_connection_begin(connection, INGOT_TRANSIENT));
        INGOT_TRY(ingot_connection_end(connection, transfer_rows(source, connection, &staging)));
    }
    const ingot_relation *relation =
        working_relation(self->lasting, working_entry(ctx->scope, staging.relation, NULL));
    *copy = relation->sql;
    /* The copy is remembered for reuse only outside a transaction, since one made inside may be
     * gone when that ends. */
    if (connection->depth == 0) {
        INGOT_PUSH(self->lasting, self->copies, (copied_input){input, connection, relation});
    }
    return INGOT_OK;
}

ingot_status find_shadow(ingot_ctx *ctx, const ingot_relation **shadow)
{
    const ingot_values entries = job_of(ctx)->ledger->working->items;
    *shadow = NULL;
    for (size_t i = entries.count; *shadow == NULL && i-- > 0;) {
        if (ingot_is(entries.items[i], "keep", KEEP_SHADOW)) {
            INGOT_TRY(ingot_inspect(ctx, working_relation(ctx->scope, entries.items[i]), shadow));
            *shadow = (*shadow)->kind == INGOT_ABSENT ? NULL : *shadow;
        }
    }
    return INGOT_OK;
}

void leave_staged(job *self, const ingot_relation *relation)
{
    /* The relation is listed again without its `keep` mark, or a later run would resume it as a
     * shadow. */
    ledger_remove_working(self, relation);
    ledger_add_working(self, relation, NULL);
}

ingot_status discard_staged(ingot_ctx *ctx, const ingot_relation *relation)
{
    job *self = job_of(ctx);
    if (relation->kind == INGOT_QUERY) {
        return INGOT_OK;
    }
    bool allowed = true;
    INGOT_TRY(working_may_drop(ctx->adapter, relation, &allowed));
    if (!allowed) {
        leave_staged(self, relation);
        return INGOT_OK;
    }
    /* Inside a transaction the statement can wait for the commit, and costs no round trip. */
    if (ctx->adapter->depth > 0) {
        ledger_remove_working(self, relation);
        return ctx->adapter->engine->drop(ctx->adapter, relation);
    }
    INGOT_TRY(transaction_begin(ctx, INGOT_TRANSIENT | INGOT_IMPATIENT));
    ledger_remove_working(self, relation);
    const ingot_status status =
        transaction_end(ctx, ctx->adapter->engine->drop(ctx->adapter, relation));
    if (status != INGOT_RETRY) {
        return status;
    }
    ctx->scope->error = NULL;
    leave_staged(self, relation);
    return INGOT_OK;
}

ingot_status needs_rebuild(ingot_ctx *ctx, const char **reason)
{
    const ingot_staging staging = new_staging(job_of(ctx), ctx->adapter, INGOT_STAGE_TABLE);
    *reason = NULL;
    return ctx->existing == NULL
               ? INGOT_OK
               : ctx->adapter->engine->needs_rebuild(ctx->adapter, &staging, reason);
}

static ingot_status keep_staged(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    INGOT_TRY(transaction_begin(ctx, INGOT_TRANSIENT));
    ledger *book = self->ledger;
    for (size_t i = 0; i < book->working->items.count; i++) {
        ingot_value *entry = book->working->items.items[i];
        if (ingot_get(entry, "keep") == NULL && ingot_get(entry, "schema") != NULL) {
            ingot_put_text(book->scope, entry, "keep", KEEP_ASKED);
            book->working_changed = true;
            ingot_log(ctx, INGOT_LOG_WARNING, "kept the staged rows in %s",
                      working_relation(ctx->scope, entry)->sql);
        }
    }
    return transaction_commit(ctx);
}

static void drop_copy(const copied_input *copied)
{
    ingot_connection *connection = copied->connection;
    connection_shield(connection, true);
    /* This retries until `lock_wait` runs out. No record lists the copy, so no later run would drop
     * it. */
    retry waiting = retry_start(connection);
    ingot_status status = INGOT_OK;
    do {
        status = ingot_connection_begin(connection, INGOT_TRANSIENT | INGOT_IMPATIENT);
        if (status == INGOT_OK) {
            status = ingot_connection_end(connection,
                                          connection->engine->drop(connection, copied->copy));
        }
    } while (retry_again(&waiting, &status));
    connection_shield(connection, false);
}

static void drop_everything(job *self, bool succeeded)
{
    ingot_ctx *ctx = &self->ctx;
    for (size_t i = 0; i < self->copies.count; i++) {
        if (self->copies.items[i].connection != ctx->adapter || !self->claimed) {
            drop_copy(&self->copies.items[i]);
        }
    }
    if (!self->claimed) {
        return;
    }
    if (!succeeded && self->run->options.keep_staging) {
        keep_staged(self);
    }
    if (working_clear(ctx->adapter, ctx->destination, self->ledger->working, succeeded) !=
            INGOT_OK &&
        !connection_is_lost(ctx->adapter)) {
        ingot_log(ctx, INGOT_LOG_WARNING, "working tables are left for a later run to drop: %s",
                  ctx->scope->error->message);
    }
}

void drop_staged(job *self, bool succeeded)
{
    ingot_error *cause = self->ctx.scope->error;
    drop_everything(self, succeeded);
    self->ctx.scope->error = cause;
}
