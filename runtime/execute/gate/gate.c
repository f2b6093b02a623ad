#include "execute/gate/gate.h"

#include "execute/gate/audit.h"
#include "execute/gate/conformance.h"
#include "execute/gate/guard.h"
#include "execute/gate/implicit.h"
#include "execute/gate/secrecy.h"
#include "execute/gate/tracking.h"
#include "execute/publish/promote.h"
#include "execute/publish/stage.h"

typedef struct gate {
    tracking known;
    int quiet;         /* above 0 while the statements are the host's own */
    bool self_audited; /* the materialization has run the audits */
    bool vouched;      /* or has said that the host need not */
    bool staged_delta; /* the rows that it writes were held to the contract on their way */
} gate;

static const ingot_error *watch(void *argument, const char *sql, uint32_t flags, bool *withheld)
{
    job *self = argument;
    gate *state = self->gate;
    if (state->quiet > 0) {
        return NULL;
    }
    const ingot_error *refusal = secrecy_check_statement(self, sql);
    if (refusal != NULL) {
        return refusal;
    }
    if (withheld != NULL && implicit_note_statement(self, sql, withheld) != INGOT_OK) {
        return self->ctx.scope->error;
    }
    const bool in_transaction = self->ctx.adapter->depth > 0;
    tracking_note_statement(&state->known, sql, in_transaction);
    /* A script may call a function that writes to the destination. Unless the materialization has
     * run the audits itself, the gate assumes that it may have. */
    if ((flags & INGOT_SCRIPT) != 0 && !state->self_audited) {
        tracking_note_effect(&state->known, &state->known.destination, EFFECT_MAY_CHANGE,
                             in_transaction);
    }
    return NULL;
}

/* Audits */

static bool has_error(const ingot_audit_results *results)
{
    for (size_t i = 0; i < results->count; i++) {
        if (results->items[i]->outcome == INGOT_AUDIT_ERROR) {
            return true;
        }
    }
    return false;
}

/* Fails while any audit's failure stands. */
static ingot_status judge(const job *self)
{
    return audits_judge(self->ctx.scope, self->node->name, &self->outcome->audits);
}

/* Whether a passing audit of `subject` may clear an earlier failure, because its rows could be the
 * failed ones, corrected. The destination's unchanged rows could not. Nor could rows that the host
 * audits on its own initiative while the failed ones have been neither corrected nor read. */
static bool may_be_mended(const gate *state, const tracked *subject, bool is_asked)
{
    const tracking *known = &state->known;
    if (subject == &known->destination && !known->changed && known->pending == EFFECT_NONE) {
        return false;
    }
    return is_asked || !tracking_has_abandoned_rows(known);
}

static ingot_status audit_rows(job *self, audit_moment moment, const char *rows, bool mends,
                               ingot_audit_results *results)
{
    self->gate->quiet++;
    const ingot_status status = audit_collect(self, moment, rows, results);
    self->gate->quiet--;
    if (status == INGOT_OK && mends) {
        audit_clear_failures(self, results);
    }
    return status;
}

static ingot_status audit_tracked(job *self, tracked *subject, bool is_asked,
                                  ingot_audit_results *results)
{
    const bool mends = may_be_mended(self->gate, subject, is_asked);
    INGOT_TRY(audit_rows(self, AUDITS_FINAL, subject->sql, mends, results));
    subject->verdict = has_error(results) ? VERDICT_FAILED : VERDICT_PASSED;
    subject->uncommitted |= self->ctx.adapter->depth > 0;
    return INGOT_OK;
}

ingot_status gate_run_audits(ingot_ctx *ctx, const ingot_relation *relation,
                             ingot_audit_results *results)
{
    job *self = job_of(ctx);
    gate *state = self->gate;
    ingot_audit_results own;
    ingot_audit_results *found = results != NULL ? results : &own;
    if (state == NULL) {
        INGOT_TRY(audit_collect(self, AUDITS_FINAL, relation->sql, found));
    } else {
        tracked *subject = tracking_find(&state->known, relation);
        state->self_audited = true;
        INGOT_TRY(audit_tracked(self, subject, true, found));
        /* A query that passes counts for the relations that it reads. The materialization knows
         * which of their rows need auditing, such as a history's current rows. */
        if (subject->is_query && subject->verdict == VERDICT_PASSED) {
            tracking_pass_parts(&state->known, subject->sql);
        }
    }
    return results != NULL ? INGOT_OK : audits_judge(ctx->scope, ctx->model, found);
}

ingot_status gate_audit_delta(ingot_ctx *ctx, const ingot_relation *delta)
{
    job *self = job_of(ctx);
    ingot_audit_results results;
    INGOT_TRY(self->gate != NULL ? audit_rows(self, AUDITS_DELTA, delta->sql, true, &results)
                                 : audit_collect(self, AUDITS_DELTA, delta->sql, &results));
    return audits_judge(ctx->scope, ctx->model, &results);
}

void gate_set_audited(ingot_ctx *ctx, bool audited)
{
    gate *state = job_of(ctx)->gate;
    if (state == NULL) {
        return;
    }
    state->vouched = audited;
    if (!audited) {
        state->self_audited = false;
        state->known.destination.verdict = VERDICT_NONE;
    }
}

/* Whether the host must audit the relation. `is_due` says that it would if nothing had failed. */
static bool needs_audit(const job *self, const tracked *subject, bool is_due)
{
    return subject->verdict != VERDICT_PASSED &&
           ((is_due && !self->gate->vouched) || subject->verdict == VERDICT_FAILED ||
            has_error(&self->outcome->audits));
}

/* Staging and promoting */

static ingot_status check_column_names(job *self, const char *sql, uint32_t flags)
{
    ingot_ctx *ctx = &self->ctx;
    if (self->node->sql_secrets.count + self->node->secrets.count == 0) {
        return INGOT_OK;
    }
    if (ingot_equal(sql, ctx->sql)) {
        INGOT_TRY(ingot_render(ctx, NULL, &sql));
    }
    return secrecy_check_columns(self, (flags & INGOT_RAW) != 0 ? ctx->adapter : ctx->query_adapter,
                                 sql);
}

ingot_status gate_stage(ingot_ctx *ctx, const char *sql, uint32_t flags,
                        const ingot_relation **staged)
{
    job *self = job_of(ctx);
    const bool as_view = (flags & (INGOT_AS_VIEW | INGOT_AS_NATIVE_VIEW)) != 0;
    const ingot_error *refusal = as_view ? secrecy_check_view(self, sql) : NULL;
    if (refusal != NULL) {
        ingot_copy_error(ctx->scope, refusal);
        return INGOT_FAILED;
    }
    INGOT_TRY(check_column_names(self, sql, flags));
    INGOT_TRY(stage_query(ctx, sql, flags, staged));
    if (self->gate != NULL && (flags & INGOT_RAW) == 0) {
        tracked *made = tracking_find(&self->gate->known, *staged);
        made->meets_contract = true;
        made->has_model_rows = (*staged)->rows != 0 && (flags & INGOT_SHADOW) == 0;
        self->gate->staged_delta |= (flags & INGOT_DELTA) != 0;
    }
    return INGOT_OK;
}

ingot_status gate_discard(ingot_ctx *ctx, const ingot_relation *relation)
{
    gate *state = job_of(ctx)->gate;
    if (state != NULL) {
        tracking_forget(&state->known, relation);
    }
    return discard_staged(ctx, relation);
}

/* Checks `given` against the contract. If it is a table whose types differ from the declared ones,
 * it is copied, with casts, to `*copy`. */
static ingot_status hold_to_contract(job *self, const ingot_relation *given,
                                     const ingot_relation **copy)
{
    ingot_ctx *ctx = &self->ctx;
    const bool may_cast = given->kind == INGOT_TABLE && ctx->query_adapter == ctx->adapter;
    bool needs_casts = false;
    INGOT_TRY(conformance_check_columns(self, given->sql, may_cast ? &needs_casts : NULL));
    if (!needs_casts) {
        return conformance_check_nulls(self, given->sql);
    }
    INGOT_TRY(guard_relation(self, self->node, ctx->adapter, given, INTENT_REPLACE));
    return gate_stage(ctx, ingot_sql(ctx->scope, "SELECT * FROM %s", given->sql), 0, copy);
}

static ingot_status check_and_promote(job *self, const ingot_relation *given, uint32_t flags)
{
    ingot_ctx *ctx = &self->ctx;
    tracking *known = &self->gate->known;
    const ingot_relation *promoted = given;
    ingot_audit_results results;
    tracked *subject = tracking_find(known, given);
    subject->used = true;
    /* A seed is read into the types of its contract. */
    if (!subject->meets_contract && self->node->kind != NODE_SEED) {
        INGOT_TRY(hold_to_contract(self, given, &promoted));
        subject = tracking_find(known, promoted);
        subject->used = true;
    }
    /* Inside a transaction more rows may follow, so the audits wait for its commit. */
    const bool in_transaction = ctx->adapter->depth > 0;
    if (needs_audit(self, subject, !ctx->immediate && !in_transaction)) {
        INGOT_TRY(audit_tracked(self, subject, false, &results));
    }
    INGOT_TRY(judge(self));
    INGOT_TRY(promote_staged(ctx, promoted, flags));

    tracking_note_effect(known, &known->destination, EFFECT_REPLACES, in_transaction);
    known->destination.verdict = subject->verdict;
    known->destination.meets_contract = true;
    known->is_new = known->is_partial = known->was_altered = false;
    implicit_note_kind(self, given->kind == INGOT_QUERY || given->kind == INGOT_VIEW);
    return promoted != given ? discard_staged(ctx, given) : INGOT_OK;
}

typedef struct promotion_request {
    const ingot_relation *staged;
    uint32_t flags;
} promotion_request;

static ingot_status promote(ingot_ctx *ctx, void *argument)
{
    job *self = job_of(ctx);
    const promotion_request *asked = argument;
    self->gate->quiet++;
    const ingot_status status = (asked->flags & INGOT_SAME_ROWS) != 0
                                    ? promote_staged(ctx, asked->staged, asked->flags)
                                    : check_and_promote(self, asked->staged, asked->flags);
    self->gate->quiet--;
    return status;
}

ingot_status gate_promote(ingot_ctx *ctx, const ingot_relation *staged, uint32_t flags)
{
    job *self = job_of(ctx);
    if (self->gate != NULL && staged->kind == INGOT_ABSENT) {
        INGOT_TRY(ingot_inspect(ctx, staged, &staged));
    }
    if (self->gate == NULL || staged->kind == INGOT_ABSENT) {
        return promote_staged(ctx, staged, flags);
    }
    const ingot_error *refusal = secrecy_check_view(self, staged->query);
    if (refusal != NULL) {
        ingot_copy_error(ctx->scope, refusal);
        return INGOT_FAILED;
    }
    /* A plugin may promote an empty table and fill it afterwards. The promotion therefore goes
     * through ingot_change, so that the old rows survive if a later step fails. */
    promotion_request asked = {staged, flags};
    return staged->kind == INGOT_TABLE && staged->rows == 0 && ctx->existing != NULL
               ? ingot_change(ctx, ctx->destination, promote, &asked)
               : promote(ctx, &asked);
}

/* The gate ignores the adapter's statements here. An adapter may alter a table by rewriting it,
 * which must not count as a change to its rows. */
static ingot_status alter(ingot_ctx *ctx, void *argument)
{
    const job *self = job_of(ctx);
    const ingot_alteration *alteration = argument;
    gate *state = self->gate;
    tracked *subject = tracking_find(&state->known, alteration->table);
    tracking_note_effect(&state->known, subject, EFFECT_MAY_CHANGE, ctx->adapter->depth > 0);
    if (self->implicit != NULL && subject == &state->known.destination) {
        tracking_note_indirect_change(&state->known);
    }
    state->quiet++;
    const ingot_status status = alter_table(ctx, alteration);
    state->quiet--;
    return status;
}

ingot_status gate_alter(ingot_ctx *ctx, const ingot_alteration *alteration)
{
    return job_of(ctx)->gate == NULL
               ? alter_table(ctx, alteration)
               : ingot_change(ctx, alteration->table, alter, (void *)alteration);
}

/* The destination */

static bool needs_column_check(const job *self)
{
    const tracking *known = &self->gate->known;
    return self->node->columns.count > 0 && !known->destination.meets_contract &&
           (known->is_new || known->was_altered);
}

static bool needs_null_check(const job *self)
{
    const gate *state = self->gate;
    /* A loader's write is of rows that it has staged. */
    const bool wrote_staged_rows =
        state->staged_delta || (self->node->kind == NODE_SOURCE && self->ledger->published);
    return self->node->columns.count > 0 && !state->known.destination.meets_contract &&
           (state->known.is_new || !wrote_staged_rows);
}

/* Checks the destination as it now stands. Unless `is_whole` is set, more rows may follow, so it
 * checks only what must hold for any subset of the rows. */
static ingot_status check_present(job *self, bool audits, bool is_whole)
{
    tracking *known = &self->gate->known;
    tracked *destination = &known->destination;
    ingot_audit_results results;
    const bool checks_nulls = needs_null_check(self);
    if (is_whole && needs_column_check(self)) {
        INGOT_TRY(conformance_check_columns(self, destination->sql, NULL));
        known->is_new = known->was_altered = false;
    }
    if (checks_nulls) {
        INGOT_TRY(conformance_check_nulls(self, destination->sql));
        destination->meets_contract = !known->is_new && !known->was_altered;
    }
    if (!audits) {
        return INGOT_OK;
    }
    /* If the materialization ran the audits, those with `run_scope delta` have seen the new rows.
     * They must not run on the older ones. */
    self->audited_delta |= self->gate->self_audited;
    self->columns = (ingot_columns){0};
    return is_whole ? audit_tracked(self, destination, false, &results)
                    : audit_rows(self, AUDITS_DELTA, destination->sql,
                                 may_be_mended(self->gate, destination, false), &results);
}

/* Checks a destination that the materialization has changed, and may have dropped. */
static ingot_status check_destination(job *self, bool audits_are_due, bool is_whole)
{
    ingot_ctx *ctx = &self->ctx;
    gate *state = self->gate;
    const bool audits =
        ctx->audited && needs_audit(self, &state->known.destination, audits_are_due);
    const ingot_relation *present = NULL;
    if (!audits && !needs_column_check(self) && !needs_null_check(self)) {
        return judge(self);
    }
    state->quiet++;
    ingot_status status = ingot_inspect(ctx, ctx->destination, &present);
    if (status == INGOT_OK && present->kind != INGOT_ABSENT) {
        status = check_present(self, audits, is_whole);
    }
    state->quiet--;
    return status == INGOT_OK ? judge(self) : status;
}

static ingot_status before_commit(job *self)
{
    const gate *state = self->gate;
    /* The plugin may have caught an error that ended the transaction, and an engine would then
     * answer COMMIT with a silent rollback. */
    if (implicit_is_innermost(self)) {
        ingot_queue(self->ctx.adapter, "SELECT 1");
    }
    if (state->quiet > 0 || state->known.pending == EFFECT_NONE) {
        return INGOT_OK;
    }
    const bool is_whole = !state->known.is_partial || state->known.pending == EFFECT_REPLACES ||
                          self->ledger->publishes || implicit_is_final(self);
    const ingot_status status = check_destination(self, !self->ctx.immediate, is_whole);
    if (status == INGOT_FAILED && !implicit_is_final(self) &&
        ingot_equal(self->ctx.scope->error->code, "audit_failed")) {
        return ingot_hint(self->ctx.scope,
                          "mend the rows, or give the audit `severity warn`; a materialization "
                          "whose later statements mend them must send all in one transaction");
    }
    return status;
}

static void after_level(job *self, bool committed)
{
    tracking_note_level_end(&self->gate->known, committed, self->ledger->outer == NULL);
    if (self->ledger->outer == NULL) {
        implicit_note_end(self, committed);
    }
}

ingot_status gate_open(job *self)
{
    static const commit_watcher watcher = {implicit_take_over, before_commit, after_level,
                                           implicit_is_final};
    const ingot_ctx *ctx = &self->ctx;
    self->gate = INGOT_NEW(self->lasting, gate);
    self->commit_watcher = &watcher;
    self->gate->known = tracking_start(self->lasting, ctx->destination, ctx->existing != NULL);
    INGOT_TRY(implicit_prepare(self, &self->gate->known));
    connection_watch(ctx->adapter, watch, self);
    return INGOT_OK;
}

void gate_close(job *self)
{
    connection_watch(self->ctx.adapter, NULL, NULL);
    self->gate = NULL;
    self->commit_watcher = NULL;
    self->implicit = NULL;
}

void gate_set_quiet(job *self, bool quiet)
{
    if (self->gate != NULL) {
        self->gate->quiet += quiet ? 1 : -1;
    }
}

ingot_status gate_finish(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const gate *state = self->gate;
    INGOT_TRY(implicit_finish(self));
    if (state->known.changed) {
        return check_destination(self, true, true);
    }
    INGOT_TRY(judge(self));
    if (tracking_has_unused_rows(&state->known)) {
        ingot_fail(ctx->scope, "plugin_error",
                   "materialization \"%s\" staged the rows of \"%s\", and neither read nor "
                   "published them",
                   self->node->materialized, ctx->model);
        return ingot_hint(ctx->scope, "promote what was staged, or write it to the destination");
    }
    if (state->self_audited || state->vouched ||
        state->known.destination.verdict == VERDICT_PASSED) {
        return state->known.doubted ? check_destination(self, true, true) : INGOT_OK;
    }
    /* The materialization may have written in a way that no statement shows, such as to a partition
     * or through a function. */
    self->columns = (ingot_columns){0};
    return audit_require(self, AUDITS_FINAL, ctx->destination->sql);
}
