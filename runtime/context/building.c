#include "context/building.h"

#include "base/signals.h"
#include "context/auditing.h"
#include "context/gate.h"
#include "context/seeding.h"
#include "context/staging.h"
#include "context/transaction.h"
#include "sql/lexer.h"
#include "warehouse/state.h"
#include "warehouse/working.h"

enum { TURN_PAUSE_MS = 5 };

bool building_writes(const node *candidate)
{
    return candidate->kind != NODE_SOURCE || candidate->materialization != NULL;
}

static const char *key_of(job *self, const char *kind, const char *name)
{
    return ingot_format(self->lasting, "%s %zu %s", kind, self->node->catalog->index, name);
}

static ingot_status make_schema(ingot_ctx *ctx, void *argument)
{
    (void)argument;
    return ctx->adapter->engine->ensure_schema(ctx->adapter, ctx->destination->schema);
}

static ingot_status ensure_schema(job *self)
{
    const char *key = key_of(self, "schema", self->ctx.destination->schema);
    ingot_status status = INGOT_OK;
    pthread_mutex_lock(&self->run->schema_lock);
    if (shared_recall(self->run, key) == NULL && self->ctx.existing == NULL) {
        status = ingot_transact(&self->ctx, INGOT_TRANSIENT, make_schema, NULL);
    }
    if (status == INGOT_OK) {
        shared_first_time(self->run, key);
    }
    pthread_mutex_unlock(&self->run->schema_lock);
    return status;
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
    INGOT_TRY(job_learn(self, claim.destination, &claim.records));

    /* Leftovers that cannot be dropped now are tried again, and reported, when the model ends. */
    status = working_clear(ctx->adapter, ctx->destination, self->ledger->working, false);
    return status == INGOT_LOST || status == INGOT_CANCELLED ? status : INGOT_OK;
}

/* Whether a transaction is open after `sql`, given whether one was before. */
static bool leaves_transaction_open(const char *sql, bool open)
{
    bool starts_statement = true;
    for (ingot_token token = lexer_next_code(sql); token.kind != INGOT_TOKEN_END;
         token = lexer_next_code(token_end(token))) {
        if (starts_statement && (token_is(token, "begin") || token_is(token, "start"))) {
            open = true;
        } else if (starts_statement && (token_is(token, "commit") || token_is(token, "end") ||
                                        token_is(token, "abort") || token_is(token, "rollback"))) {
            open &= token_is(lexer_next_code(token_end(token)), "to");
        }
        starts_statement = token_is(token, ";");
    }
    return open;
}

static ingot_status run_hooks(job *self, const hook_list *hooks, const char *kind)
{
    ingot_scope *scope = self->ctx.scope;
    const render_request request = auditing_request(self, self->ctx.destination->sql);
    bool open = false;
    for (size_t i = 0; i < hooks->count; i++) {
        const char *sql = NULL;
        INGOT_TRY(render_template(self, hooks->items[i], &request, &sql));
        const ingot_status status = connection_run_script(self->ctx.adapter, sql, NULL);
        if (job_locate(self, status) == INGOT_FAILED) {
            scope->error->code = "hook_failed";
            scope->error->message =
                ingot_format(scope, "%s failed: %s", kind, scope->error->message);
        }
        INGOT_TRY(status);
        open = leaves_transaction_open(sql, open);
    }
    if (!open) {
        return INGOT_OK;
    }
    INGOT_TRY(connection_run_script(self->ctx.adapter, "ROLLBACK", NULL));
    ingot_fail_at(scope, template_place(hooks->items[hooks->count - 1], 0), "hook_failed",
                  "the %ss left a transaction open, which has been rolled back", kind);
    return ingot_hint(scope, "end them with COMMIT; the model has transactions of its own");
}

/* They may make, change or drop the destination. */
static ingot_status run_pre_hooks(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const ingot_relation *inspected = NULL;
    if (self->node->pre_hooks.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_reserve_name(ctx));
    INGOT_TRY(run_hooks(self, &self->node->pre_hooks, "pre-hook"));
    INGOT_TRY(ingot_inspect(ctx, ctx->destination, &inspected));
    ctx->existing = inspected;
    if (inspected->kind == INGOT_ABSENT) {
        job_find_absent(self);
    }
    return INGOT_OK;
}

static ingot_status call_materialization(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const node *model = self->node;
    if (model->kind == NODE_SEED) {
        return seeding_materialize(ctx);
    }
    signals_set_last_words(
        ingot_format(ctx->scope,
                     "error: materialization \"%s\" (%s) crashed while building \"%s\"\n"
                     "  note: nothing that it had not committed was published\n",
                     model->materialized,
                     model->plugin_file != NULL ? model->plugin_file : "built in", model->name));
    const ingot_status status = model->materialization->materialize(ctx);
    signals_set_last_words(NULL);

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
    gate_open(self);
    ingot_status status = call_materialization(self);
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
    INGOT_TRY(ensure_schema(self));
    INGOT_TRY(run_pre_hooks(self));
    INGOT_TRY(render_ctx(self));
    INGOT_TRY(materialize(self));
    INGOT_TRY(finish(self));
    return run_hooks(self, &self->node->post_hooks, "post-hook");
}

static void release_destination(job *self, bool succeeded)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_error *cause = ctx->scope->error;
    connection_shield(ctx->adapter, true);
    staging_clean_up(self, succeeded);
    if (self->claimed && !connection_is_lost(ctx->adapter) &&
        ctx->adapter->engine->release(ctx->adapter) != INGOT_OK) {
        connection_drop(ctx->adapter);
    }
    connection_shield(ctx->adapter, false);
    ctx->scope->error = cause;
}

/* Models of one run that share a table take turns, however long each takes. */
static ingot_status build_in_turn(job *self)
{
    const char *key = key_of(self, "turn", self->ctx.destination->sql);
    const bool shares = (self->node->traits & INGOT_SHARES_DESTINATION) != 0;
    if (shares) {
        INGOT_TRY(ingot_flush(self->ctx.adapter));
    }
    while (shares && !shared_first_time(self->run, key)) {
        INGOT_TRY(ingot_pause(self->ctx.adapter, TURN_PAUSE_MS));
    }
    const ingot_status status = build_claimed(self);
    release_destination(self, status == INGOT_OK);
    if (shares) {
        shared_forget(self->run, key);
    }
    return status;
}

static ingot_status define_function(ingot_ctx *ctx, void *argument)
{
    return ctx->adapter->engine->define_function(ctx->adapter, argument);
}

ingot_status building_run(job *self)
{
    if (self->node->kind != NODE_FUNCTION) {
        return build_in_turn(self);
    }
    ingot_function function;
    INGOT_TRY(render_function(self, self->node, self->ctx.adapter, &function));
    INGOT_TRY(ensure_schema(self));
    return ingot_transact(&self->ctx, 0, define_function, &function);
}
