#include "tasks/hooks.h"

#include "checks/access.h"
#include "checks/hook_keys.h"
#include "execute/gate/audit.h"
#include "execute/gate/secrecy.h"
#include "execute/transaction.h"
#include "sql/lexer.h"
#include "state/records.h"

#include <ingot/tokens.h>

#define BEGINNING_VERBS "begin start"
#define ENDING_VERBS "commit end abort rollback"

/* Each hook is one statement: they were split as the project was compiled. */
static bool starts_with(const sql_template *hook, const char *verbs)
{
    return ingot_token_in(lexer_next_code(hook->text), verbs);
}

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
        if (starts_with(hook, ENDING_VERBS)) {
            open &= token_is(ingot_token_after(scope, lexer_next_code(hook->text)), "to");
        }
        open |= starts_with(hook, BEGINNING_VERBS);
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

/* Notes that the model's hooks have succeeded, and grants what waited for that. */
static ingot_status open_access(job *self)
{
    ledger *book = self->ledger;
    const bool grants =
        access_is_withheld(book->scope, self->run->compiled, self->node, book->record);
    access_stop_waiting(book->scope, self->node, book->record);
    book->record_changed = true;
    return grants ? transaction_apply_attachments(self) : INGOT_OK;
}

/* These classes of SQLSTATE are a statement's own fault, in or out of a transaction. */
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
static ingot_status run_with_grants(job *self, bool *settled)
{
    ingot_ctx *ctx = &self->ctx;
    const hook_list *hooks = &self->node->post_hooks;
    for (size_t i = 0; i < hooks->count; i++) {
        if (starts_with(hooks->items[i], BEGINNING_VERBS " " ENDING_VERBS)) {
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

/* The hooks have run before the grants, so those that change privileges have their say again. */
static ingot_status grant_after_hooks(ingot_ctx *ctx, void *argument)
{
    job *self = job_of(ctx);
    const hook_list *hooks = &self->node->post_hooks;
    const bool *withheld = argument;
    INGOT_TRY(open_access(self));
    for (size_t i = 0; *withheld && i < hooks->count; i++) {
        if (starts_with(hooks->items[i], "grant revoke")) {
            INGOT_TRY(run_hook(self, hooks->items[i], "post-hook"));
        }
    }
    return INGOT_OK;
}

/* A hook may have given the claim up, or left a role that may not write the state. */
static ingot_status claim_afresh(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_claim claim = state_new_claim(ctx->scope, ctx->destination);
    ctx->scope->error = NULL;
    INGOT_TRY(ctx->adapter->engine->release(ctx->adapter));
    INGOT_TRY(state_claim(ctx->adapter, &claim));
    return job_learn(self, claim.destination, &claim.records);
}

ingot_status hooks_run_after(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const bool waits = access_waits_for(self->node, self->ledger->record);
    bool withheld = waits && access_is_withheld(ctx->scope, self->run->compiled, self->node,
                                                self->ledger->record);
    bool settled = false;
    if (withheld) {
        INGOT_TRY(run_with_grants(self, &settled));
    }
    if (settled) {
        return INGOT_OK;
    }
    INGOT_TRY(run_hooks(self, &self->node->post_hooks, "post-hook"));
    const ingot_status status =
        waits ? ingot_transact(ctx, 0, grant_after_hooks, &withheld) : INGOT_OK;
    if (status != INGOT_FAILED) {
        return status;
    }
    INGOT_TRY(claim_afresh(self));
    return ingot_transact(ctx, 0, grant_after_hooks, &withheld);
}
