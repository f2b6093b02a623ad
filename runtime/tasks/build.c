#include "tasks/build.h"

#include "base/signals.h"
#include "checks/access.h"
#include "execute/gate/audit.h"
#include "execute/gate/gate.h"
#include "execute/gate/implicit.h"
#include "execute/publish/seeds.h"
#include "execute/publish/stage.h"
#include "execute/transaction.h"
#include "execute/versions/ancestry.h"
#include "execute/versions/open_transactions.h"
#include "state/records.h"
#include "state/working.h"
#include "tasks/destination.h"
#include "tasks/hooks.h"
#include "tasks/hooks_due.h"

/* Returns a map key that tells a name on the node's endpoint from the same name on another. */
static const char *key_of(job *self, const char *name)
{
    return ingot_format(self->lasting, "%zu %s", self->node->endpoint->index, name);
}

static ingot_status make_schema(ingot_ctx *ctx, void *argument)
{
    (void)argument;
    return ctx->adapter->engine->ensure_schema(ctx->adapter, ctx->destination->schema);
}

static ingot_status ensure_schema(job *self)
{
    const char *key = key_of(self, self->ctx.destination->schema);
    ingot_status status = INGOT_OK;
    pthread_mutex_lock(&self->run->schema_lock);
    if (shared_map_find(self->run->made_schemas, key) == NULL && self->ctx.existing == NULL) {
        status = ingot_transact(&self->ctx, INGOT_TRANSIENT, make_schema, NULL);
    }
    if (status == INGOT_OK) {
        shared_map_add(self->run->made_schemas, key);
    }
    pthread_mutex_unlock(&self->run->schema_lock);
    return status;
}

/* Notes that access to a new relation must wait for the post-hooks. This comes before anything can
 * create the relation, in case the run ends soon after. */
static void hold_back_access(job *self)
{
    if (self->ctx.existing == NULL) {
        access_note_hooks(self->ledger->scope, self->run->compiled, self->node, true,
                          self->ledger->record);
    }
}

static ingot_status claim_destination(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_claim claim = state_new_claim(ctx->scope, ctx->destination);
    ingot_status status = state_claim(ctx->adapter, &claim);
    if (status == INGOT_LOST) {
        /* A kept connection may have ended while it was idle. */
        INGOT_TRY(job_connect(self));
        status = state_claim(ctx->adapter, &claim);
    }
    INGOT_TRY(status);
    ctx->scope->error = NULL;
    self->claimed = true;
    INGOT_TRY(destination_learn(self, claim.destination, &claim.records));
    hold_back_access(self);

    /* Leftovers that cannot be dropped now are tried again, and reported, when the model ends. */
    status = working_clear(ctx->adapter, ctx->destination, self->ledger->working, false);
    return status == INGOT_LOST || status == INGOT_CANCELLED ? status : INGOT_OK;
}

/* Runs the pre-hooks, and then inspects the destination again, since they may create, change or
 * drop it. */
static ingot_status run_pre_hooks(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const ingot_relation *inspected = NULL;
    if (self->node->pre_hooks.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_reserve_name(ctx));
    INGOT_TRY(hooks_run_before(self));
    INGOT_TRY(ingot_inspect(ctx, ctx->destination, &inspected));
    ctx->existing = inspected;
    if (inspected->kind == INGOT_ABSENT) {
        destination_find_absent(self);
        hold_back_access(self);
    }
    return INGOT_OK;
}

static ingot_status call_materialization(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const node *model = self->node;
    if (model->kind == NODE_SEED) {
        return materialize_seed(ctx);
    }
    signals_set_crash_message(
        ingot_format(ctx->scope,
                     "error: materialization \"%s\" (%s) crashed while building \"%s\"\n"
                     "  note: nothing that it had not committed was published\n",
                     model->materialized,
                     model->plugin_file != NULL ? model->plugin_file : "built in", model->name));
    const ingot_status status = model->materialization->materialize(ctx);
    signals_set_crash_message(NULL);

    if (status == INGOT_OK && implicit_is_innermost(self)) {
        return INGOT_OK;
    }
    const bool left_open = self->ledger->outer != NULL;
    while (self->ledger->outer != NULL) {
        ingot_rollback(ctx);
    }
    if (status == INGOT_OK && left_open) {
        ingot_fail(ctx->scope, "plugin_error", "materialization \"%s\" left a transaction open",
                   model->materialized);
        return ingot_hint(ctx->scope, "commit it before returning; it has been rolled back");
    }
    return status;
}

static ingot_status materialize(job *self)
{
    ingot_status status = gate_open(self);
    if (status == INGOT_OK) {
        status = call_materialization(self);
    }
    if (status == INGOT_OK) {
        status = gate_finish(self);
    }
    gate_close(self);
    return status;
}

/* Does whatever the materialization left to the host. */
static ingot_status finish(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    if (!self->ledger->published || self->ledger->record_changed) {
        return ingot_transact(ctx, self->ledger->published ? 0 : INGOT_PUBLISH, NULL, NULL);
    }
    return INGOT_OK;
}

static ingot_status build_claimed(job *self)
{
    INGOT_TRY(claim_destination(self));
    INGOT_TRY(ancestry_trace(self));
    open_transactions_record(self);
    if (hooks_due_resume(self)) {
        return hooks_due_run(self);
    }
    INGOT_TRY(ensure_schema(self));
    INGOT_TRY(run_pre_hooks(self));
    INGOT_TRY(hooks_prepare(self));
    INGOT_TRY(render_ctx(self));
    INGOT_TRY(materialize(self));
    INGOT_TRY(finish(self));
    ancestry_share(self, self->ledger->record);
    return hooks_due_run(self);
}

static void release_destination(job *self, bool succeeded)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_error *cause = ctx->scope->error;
    connection_shield(ctx->adapter, true);
    drop_staged(self, succeeded);
    if (self->claimed && !connection_is_lost(ctx->adapter) &&
        ctx->adapter->engine->release(ctx->adapter) != INGOT_OK) {
        connection_drop(ctx->adapter);
    }
    connection_shield(ctx->adapter, false);
    ctx->scope->error = cause;
}

static ingot_status build_and_release(job *self)
{
    const ingot_status status = build_claimed(self);
    release_destination(self, status == INGOT_OK);
    return status;
}

/* Models of one run that share a table take turns, however long each takes. A cancel ends the wait,
 * because it ends the work of the model whose turn it is. */
static ingot_status build_in_turn(job *self)
{
    /* The queue may still hold the release of a claim that the other model is waiting for. */
    INGOT_TRY(ingot_flush(self->ctx.adapter));
    pthread_mutex_t *turn = shared_turn(self->run, key_of(self, self->ctx.destination->sql));
    pthread_mutex_lock(turn);
    const ingot_status status = build_and_release(self);
    pthread_mutex_unlock(turn);
    return status;
}

typedef struct function_work {
    ingot_function function;
    const ingot_value *record; /* NULL if the stored one stays */
} function_work;

static ingot_status define_function(ingot_ctx *ctx, void *argument)
{
    const function_work *work = argument;
    INGOT_TRY(ctx->adapter->engine->define_function(ctx->adapter, &work->function));
    return work->record == NULL
               ? INGOT_OK
               : state_write(ctx->adapter, ctx->destination, RECORD_FUNCTION, work->record);
}

ingot_status build_node(job *self)
{
    if (self->node->kind != NODE_FUNCTION) {
        return (self->node->traits & INGOT_SHARES_DESTINATION) != 0 ? build_in_turn(self)
                                                                    : build_and_release(self);
    }
    function_work work;
    bool is_recorded = false;
    INGOT_TRY(ancestry_trace_function(self, &is_recorded, &work.record));
    INGOT_TRY(render_function(self, self->node, self->ctx.adapter, &work.function));
    work.function.spares_others = !is_recorded && !self->run->options.adopt;
    INGOT_TRY(ensure_schema(self));
    return ingot_transact(&self->ctx, 0, define_function, &work);
}
