#include "tasks/hooks.h"

#include "checks/access.h"
#include "checks/hook_keys.h"
#include "checks/hook_order.h"
#include "execute/gate/audit.h"
#include "execute/gate/gate.h"
#include "execute/gate/secrecy.h"
#include "execute/transaction.h"
#include "state/records.h"
#include "tasks/destination.h"

#include <ingot/tokens.h>

static ingot_status run_hook(job *self, const sql_template *hook, const char *kind)
{
    ingot_scope *scope = self->ctx.scope;
    const render_request request = audit_request(self, self->ctx.destination->sql);
    const char *sql = NULL;
    INGOT_TRY(render_template(self, hook, &request, &sql));
    INGOT_TRY(secrecy_check_tables(self, sql));
    INGOT_TRY(hook_keys_omit_present(self->ctx.adapter, sql, &sql));
    const ingot_status status =
        sql == NULL ? INGOT_OK : connection_run_script(self->ctx.adapter, sql, NULL);
    if (job_locate(self, status) == INGOT_FAILED) {
        scope->error->code = "hook_failed";
        scope->error->message = ingot_format(scope, "%s failed: %s", kind, scope->error->message);
    }
    return status;
}

static ingot_status run_hooks(job *self, const hook_list *hooks, const char *kind)
{
    ingot_scope *scope = self->ctx.scope;
    bool open = false;
    for (size_t i = 0; i < hooks->count; i++) {
        const sql_template *hook = hooks->items[i];
        INGOT_TRY(run_hook(self, hook, kind));
        if (hook_starts_with(scope, hook, HOOK_ENDS)) {
            open &= ingot_token_in(ingot_token_after(scope, ingot_first_token(scope, hook->text)),
                                   "to");
        }
        open |= hook_starts_with(scope, hook, HOOK_BEGINS);
    }
    if (!open) {
        return INGOT_OK;
    }
    INGOT_TRY(connection_run_script(self->ctx.adapter, "ROLLBACK", NULL));
    ingot_fail_at(scope, template_place(hooks->items[hooks->count - 1], 0), "hook_failed",
                  "the %ss left a transaction open, which has been rolled back", kind);
    return ingot_hint(scope, "end them with COMMIT; the model has transactions of its own");
}

ingot_status hooks_run_before(job *self)
{
    return run_hooks(self, &self->node->pre_hooks, "pre-hook");
}

/* Whether any other role may read the destination, itself or through a view. */
static ingot_status find_readers(job *self, bool *found)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_relations views = {0};
    *found = ctx->existing->grants.count > 0;
    if (!*found) {
        INGOT_TRY(ctx->adapter->engine->list_dependents(ctx->adapter, ctx->existing, &views));
    }
    for (size_t i = 0; !*found && i < views.count; i++) {
        const ingot_relation *view = NULL;
        INGOT_TRY(ingot_inspect(ctx, views.items[i], &view));
        *found = view->grants.count > 0;
    }
    return INGOT_OK;
}

static ingot_status explain_sharing(ingot_scope *scope)
{
    ingot_detail(scope, "Other roles read this model, so its post-hooks commit with its rows, up "
                        "to the last one that may hide some.");
    return ingot_hint(scope, "put the hooks that hide something first, then a hook \"COMMIT\", "
                             "and then this one");
}

static ingot_status run_with_publication(job *self)
{
    ingot_scope *scope = self->ctx.scope;
    const hook_order order = hook_order_of(scope, self->node);
    /* The publication's statements are sent first, so that their failure is not blamed on a
     * hook. */
    INGOT_TRY(ingot_flush(self->ctx.adapter));
    gate_set_quiet(self, true);
    const ingot_status status =
        run_hooks(self, self->ledger->hooks_ran ? &order.again : &order.within, "post-hook");
    gate_set_quiet(self, false);
    self->ledger->hooks_ran = true;
    const char *sqlstate = status == INGOT_FAILED ? scope->error->sqlstate : NULL;
    return ingot_equal(sqlstate, "25001") || ingot_equal(sqlstate, "2D000") ? explain_sharing(scope)
                                                                            : status;
}

ingot_status hooks_prepare(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    if (ctx->existing == NULL || (ctx->adapter->engine->capabilities & INGOT_CAN_GRANT) == 0) {
        return INGOT_OK;
    }
    self->access_limit =
        access_limit(self->lasting, self->run->compiled, self->node, ctx->existing);
    const hook_order order = hook_order_of(ctx->scope, self->node);
    bool has_readers = false;
    if (order.within.count > 0) {
        INGOT_TRY(find_readers(self, &has_readers));
    }
    self->run_hiding_hooks = has_readers ? run_with_publication : NULL;
    if (!has_readers || order.obstacle == NULL) {
        return INGOT_OK;
    }
    ingot_fail_at(ctx->scope, template_place(order.obstacle, 0), "hook_failed",
                  "the post-hooks roll back a transaction, or leave one open");
    return explain_sharing(ctx->scope);
}

static hook_list remaining_hooks(const job *self)
{
    const hook_order order = hook_order_of(self->ctx.scope, self->node);
    return self->ledger->hooks_ran ? order.after : order.all;
}

static bool is_withheld(const job *self)
{
    const ingot_value *record = self->ledger->record;
    return access_waits_for(self->node, record)
               ? access_is_withheld(self->ctx.scope, self->run->compiled, self->node, record)
               : self->access_waits && self->node->post_hooks.count > 0;
}

/* Notes that the model's hooks have succeeded, and grants what waited for that. */
static ingot_status open_access(job *self)
{
    ledger *book = self->ledger;
    const bool grants = is_withheld(self);
    self->access_limit = NULL;
    access_stop_waiting(book->scope, self->node, book->record);
    book->record_changed = true;
    return grants ? transaction_apply_attachments(self) : INGOT_OK;
}

/* Whether the statement would also have failed outside a transaction. These classes of SQLSTATE are
 * the statement's own fault. */
static bool would_fail_anyway(const ingot_error *error)
{
    static const char *const classes[] = {"22", "23", "42", "57", "P0"};
    for (size_t i = 0; error->sqlstate != NULL && i < INGOT_COUNT(classes); i++) {
        if (strncmp(error->sqlstate, classes[i], strlen(classes[i])) == 0) {
            return true;
        }
    }
    return error->sqlstate == NULL;
}

/* The grants come first, as on any later build, so that a hook can take one back. Nobody sees them
 * before the commit. `*settled` is false if the hooks must run outside a transaction instead. */
static ingot_status run_with_grants(job *self, const hook_list *hooks, bool *settled)
{
    ingot_ctx *ctx = &self->ctx;
    for (size_t i = 0; i < hooks->count; i++) {
        if (hook_starts_with(self->ctx.scope, hooks->items[i], HOOK_BEGINS " " HOOK_ENDS)) {
            return INGOT_OK;
        }
    }
    INGOT_TRY(transaction_begin(ctx, 0));
    ingot_status status = open_access(self);
    status = status == INGOT_OK ? ingot_flush(ctx->adapter) : status;
    status = status == INGOT_OK ? run_hooks(self, hooks, "post-hook") : status;
    const bool hooks_failed = status != INGOT_OK && would_fail_anyway(ctx->scope->error);

    status = transaction_end(ctx, status);
    *settled =
        status == INGOT_OK || status == INGOT_LOST || status == INGOT_CANCELLED || hooks_failed;
    if (*settled) {
        return status;
    }
    ctx->scope->error = NULL;
    return INGOT_OK;
}

/* Applies the grants that waited for the post-hooks. The GRANT and REVOKE hooks then run again, so
 * that they still override those grants. */
static ingot_status grant_after_hooks(ingot_ctx *ctx, void *argument)
{
    job *self = job_of(ctx);
    const hook_list *hooks = &self->node->post_hooks;
    const bool *withheld = argument;
    INGOT_TRY(open_access(self));
    for (size_t i = 0; *withheld && i < hooks->count; i++) {
        if (hook_starts_with(self->ctx.scope, hooks->items[i], "grant revoke")) {
            INGOT_TRY(run_hook(self, hooks->items[i], "post-hook"));
        }
    }
    return INGOT_OK;
}

/* Releases the claim and takes it again. A hook may have given it up, or left a role set that may
 * not write the state. */
static ingot_status claim_afresh(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_claim claim = state_new_claim(ctx->scope, ctx->destination);
    ctx->scope->error = NULL;
    INGOT_TRY(ctx->adapter->engine->release(ctx->adapter));
    INGOT_TRY(state_claim(ctx->adapter, &claim));
    return destination_learn(self, claim.destination, &claim.records);
}

ingot_status hooks_run_after(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const hook_list hooks = remaining_hooks(self);
    bool withheld = is_withheld(self);
    const bool waits = withheld || access_waits_for(self->node, self->ledger->record);
    bool settled = false;
    if (withheld) {
        INGOT_TRY(run_with_grants(self, &hooks, &settled));
    }
    if (settled) {
        return INGOT_OK;
    }
    INGOT_TRY(run_hooks(self, &hooks, "post-hook"));
    const ingot_status status =
        waits ? ingot_transact(ctx, 0, grant_after_hooks, &withheld) : INGOT_OK;
    if (status != INGOT_FAILED) {
        return status;
    }
    INGOT_TRY(claim_afresh(self));
    return ingot_transact(ctx, 0, grant_after_hooks, &withheld);
}
