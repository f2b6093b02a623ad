#include "execute/transaction.h"

#include "checks/access.h"
#include "checks/attachments.h"
#include "connection/retry.h"
#include "execute/gate/secrecy.h"
#include "execute/versions/ancestry.h"
#include "state/protection.h"
#include "state/records.h"
#include "state/working.h"

static void end_level(job *self, bool committed)
{
    if (committed) {
        ledger_keep_level(self);
    } else {
        ledger_drop_level(self);
    }
    if (self->commit_watcher != NULL) {
        self->commit_watcher->after_level(self, committed);
    }
}

const ingot_value *transaction_state(ingot_ctx *ctx)
{
    const job *self = job_of(ctx);
    const ingot_value *kept = state_get_kept(self->ledger->record, self->node->materialized);
    return kept != NULL ? ingot_copy_value(ctx->scope, kept)
                        : ingot_new_value(ctx->scope, INGOT_MAPPING);
}

void transaction_set_state(ingot_ctx *ctx, const char *key, const ingot_value *value)
{
    ledger *book = job_of(ctx)->ledger;
    ingot_value *kept = (ingot_value *)transaction_state(ctx);
    const char *before = ingot_to_json(ctx->scope, kept);
    if (key != NULL) {
        ingot_put(ctx->scope, kept, key, value);
    } else {
        kept->items = value != NULL ? value->items : (ingot_values){0};
    }
    if (!ingot_equal(before, ingot_to_json(ctx->scope, kept))) {
        state_set_kept(book->scope, book->record, job_of(ctx)->node->materialized,
                       kept->items.count > 0 ? ingot_copy_value(book->scope, kept) : NULL);
        book->state_changed = true;
        book->record_changed = true;
    }
}

ingot_status transaction_diff_attachments(job *self, const ingot_relation *relation,
                                          ingot_value *record, ingot_fittings *changes)
{
    ingot_scope *scope = self->ctx.scope;
    const node *model =
        attachments_declarer(scope, self->run->compiled, self->node, &relation->columns);
    *changes = (ingot_fittings){.size = sizeof *changes};
    self->access_waits |= access_diff(scope, model, relation, self->access_limit, record, changes);
    attachments_diff_comments(scope, model, relation, record, changes);
    if (relation->kind == INGOT_VIEW) {
        ingot_put(scope, record, "indexes", NULL);
        return INGOT_OK;
    }
    return attachments_diff_indexes(scope, model, &relation->indexes, &relation->columns, record,
                                    changes);
}

static ingot_status apply_attachments(job *self, ingot_value *record)
{
    ingot_ctx *ctx = &self->ctx;
    const ingot_relation *relation = NULL;
    ingot_fittings changes;
    INGOT_TRY(ingot_inspect(ctx, ctx->destination, &relation));
    if (relation->kind == INGOT_ABSENT) {
        return INGOT_OK;
    }
    INGOT_TRY(transaction_diff_attachments(self, relation, record, &changes));
    return attachments_are_empty(&changes)
               ? INGOT_OK
               : ctx->adapter->engine->fit(ctx->adapter, relation, &changes);
}

ingot_status transaction_apply_attachments(job *self)
{
    ingot_value *record = ingot_copy_value(self->ctx.scope, self->ledger->record);
    INGOT_TRY(apply_attachments(self, record));
    self->ledger->record = ingot_copy_value(self->ledger->scope, record);
    self->ledger->record_changed = true;
    return INGOT_OK;
}

/* Applies the attachments and updates the record, both of which must commit with the destination's
 * new rows. */
static ingot_status complete_publication(job *self)
{
    ingot_scope *scope = self->ctx.scope;
    const node *model = self->node;
    ledger *book = self->ledger;
    ingot_value *record = ingot_copy_value(scope, book->record);
    access_note_hooks(scope, self->run->compiled, model, false, record);
    if (attachments_matter(model, record) || (self->access_limit != NULL && !model->copy_grants)) {
        INGOT_TRY(apply_attachments(self, record));
    }
    const ingot_value *kept = state_get_kept(record, model->materialized);
    ingot_put(scope, record, "state", NULL);
    state_set_kept(scope, record, model->materialized, kept);
    ancestry_publish(self, scope, record);
    ingot_put_text(scope, record, "materialization", model->materialized);
    ingot_put_text(scope, record, "fingerprint", self->ctx.fingerprint);
    ingot_put_text(scope, record, "sql",
                   model->query != NULL ? ingot_redact(scope, model->query->text) : NULL);
    protection_note_published(scope, record, model);
    book->record = ingot_copy_value(book->scope, record);
    book->record_changed = true;
    book->published = true;
    /* The hooks are due for each publication by the materialization. The host's own final
     * publication adds no rows, so it needs them only if they have not run yet. */
    book->hooks_due = self->gate != NULL || !book->hooks_ran;
    return INGOT_OK;
}

static ingot_status write_destination_record(job *self, const char **token)
{
    const ingot_ctx *ctx = &self->ctx;
    ledger *book = self->ledger;
    const uint64_t stored = book->stored_digest;
    const ingot_value *kept = state_get_kept(book->record, self->node->materialized);
    const ingot_error *refusal =
        book->state_changed && kept != NULL ? secrecy_check_state(self, kept) : NULL;
    if (refusal != NULL) {
        ingot_copy_error(ctx->scope, refusal);
        return INGOT_FAILED;
    }
    const char *schema = self->run->compiled->project->schema;
    /* The start time is part of the token, because all rounds of a watch share one run
     * identifier. */
    *token =
        ingot_sql(ctx->scope, "%s/%D/%D", ctx->settings->run_id, ctx->started_at, ++self->serial);
    ingot_put_text(book->scope, book->record, "project", ctx->settings->project);
    ingot_put_text(book->scope, book->record, "target", ctx->settings->target);
    ingot_put_text(book->scope, book->record, "target_schema", schema != NULL ? schema : "");
    ingot_put_text(book->scope, book->record, "model", ctx->model);
    ingot_put_text(book->scope, book->record, "commit", *token);
    book->record_changed = false;
    book->stored_digest = ledger_digest(ctx->scope, book->record);
    return book->stored_digest == stored
               ? state_mark_commit(ctx->adapter, ctx->destination, book->record)
               : state_write(ctx->adapter, ctx->destination, RECORD_DESTINATION, book->record);
}

/* Queues the records that have changed. `*token` is set if the destination's own is among them. */
static ingot_status write_records(job *self, const char **token)
{
    const ingot_ctx *ctx = &self->ctx;
    ledger *book = self->ledger;
    /* A transaction that only stages does not write the record, so that state commits with the data
     * that it describes. */
    if (book->record_changed && !book->transient) {
        INGOT_TRY(write_destination_record(self, token));
    }
    if (book->working_changed) {
        INGOT_TRY(working_write(ctx->adapter, ctx->destination, book->working));
    }
    book->working_changed = false;
    return INGOT_OK;
}

static ingot_status read_commit_token(job *self, const char **token)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_claim claim = state_new_claim(ctx->scope, ctx->destination);
    ingot_value *record = NULL;
    INGOT_TRY(job_connect(self));
    /* Getting the claim proves that the old session has ended, so its commit is no longer in
     * progress. */
    INGOT_TRY(state_claim(ctx->adapter, &claim));
    self->claimed = true;
    INGOT_TRY(state_parse(ctx->scope, &claim.records, RECORD_DESTINATION, &record));
    *token = ingot_get_text(record, "commit", NULL);
    return INGOT_OK;
}

/* The connection dropped with a commit under way, so only the stored token can tell its fate. */
static ingot_status settle_lost_commit(job *self, const char *token)
{
    ingot_scope *scope = self->ctx.scope;
    ingot_error *cause = scope->error;
    const char *before = ingot_get_text(self->ledger->outer->record, "commit", NULL);
    const char *stored = NULL;
    self->claimed = false;
    const bool answered = read_commit_token(self, &stored) == INGOT_OK;
    scope->error = cause;
    if (answered && ingot_equal(stored, token)) {
        scope->error = NULL;
        ingot_log(&self->ctx, INGOT_LOG_WARNING,
                  "the connection was lost during a commit, which turned out to have succeeded");
        return INGOT_OK;
    }
    if (answered && ingot_equal(stored, before)) {
        ingot_detail(scope, "it was lost during a commit, which did not take effect");
    } else {
        ingot_detail(scope, "it was lost during a commit, which may or may not have taken effect; "
                            "the destination is whole either way");
        ingot_hint(scope, "if the model appends without a cursor, look at its table before you "
                          "run it again");
    }
    return INGOT_LOST;
}

ingot_status transaction_begin(ingot_ctx *ctx, uint32_t flags)
{
    job *self = job_of(ctx);
    if (!self->claimed && (flags & INGOT_PUBLISH) != 0) {
        return ingot_fail(ctx->scope, "plugin_error",
                          "\"%s\" is not claimed, so nothing may be "
                          "published",
                          ctx->model);
    }
    INGOT_TRY(ingot_connection_begin(ctx->adapter, flags & ~(uint32_t)INGOT_PUBLISH));
    ledger_open(self);
    self->ledger->publishes = (flags & INGOT_PUBLISH) != 0;
    self->ledger->transient = (flags & INGOT_TRANSIENT) != 0;
    self->ledger->is_plain = flags == 0;
    return INGOT_OK;
}

void transaction_rollback(ingot_ctx *ctx)
{
    job *self = job_of(ctx);
    if (self->ledger->outer != NULL) {
        ingot_connection_rollback(ctx->adapter);
        end_level(self, false);
    }
}

static ingot_status run_due_hooks(job *self)
{
    const commit_watcher *watcher = self->commit_watcher;
    const bool due = self->ledger->hooks_due || (watcher != NULL && watcher->is_final(self));
    self->ledger->hooks_due = false;
    return due && self->run_hiding_hooks != NULL ? self->run_hiding_hooks(self) : INGOT_OK;
}

ingot_status transaction_commit(ingot_ctx *ctx)
{
    job *self = job_of(ctx);
    if (self->ledger->outer == NULL) {
        return ingot_fail(ctx->scope, "no_transaction", "no transaction is open");
    }
    const char *token = NULL;
    const bool is_outermost = self->ledger->outer->outer == NULL;
    const commit_watcher *watcher = is_outermost ? self->commit_watcher : NULL;
    if (watcher != NULL && watcher->postpones(self)) {
        return job_locate(self, ingot_flush(ctx->adapter));
    }
    ingot_status status = watcher != NULL ? watcher->before_commit(self) : INGOT_OK;
    if (status == INGOT_OK && self->ledger->publishes) {
        status = complete_publication(self);
    }
    if (status == INGOT_OK && is_outermost && self->claimed) {
        status = write_records(self, &token);
    }
    /* The hooks run last, since one may set a role that cannot write the records. */
    if (status == INGOT_OK && is_outermost) {
        status = run_due_hooks(self);
    }
    status = ingot_connection_end(ctx->adapter, status);
    if (status == INGOT_LOST && token != NULL) {
        status = settle_lost_commit(self, token);
    }
    end_level(self, status == INGOT_OK);
    return job_locate(self, status);
}

ingot_status transaction_end(ingot_ctx *ctx, ingot_status status)
{
    if (status == INGOT_OK) {
        return transaction_commit(ctx);
    }
    transaction_rollback(ctx);
    return job_locate(job_of(ctx), status);
}

static ingot_status name_blockers(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const char *cause = ctx->scope->error != NULL ? ctx->scope->error->message : "a lock is held";
    const char *blockers = NULL;
    if (ctx->adapter->engine->find_blockers(ctx->adapter, ctx->destination, &blockers) !=
        INGOT_OK) {
        blockers = NULL;
    }
    ingot_fail(ctx->scope, "lock_timeout", "could not lock \"%s\" within %g s%s%s",
               ingot_display(ctx->scope, ctx->destination),
               (double)ctx->settings->lock_wait_ms / 1000, blockers != NULL ? ": blocked by " : "",
               blockers != NULL ? blockers : "");
    if (blockers == NULL) {
        ingot_set_detail(ctx->scope, cause);
    }
    return ingot_hint(ctx->scope, "end that transaction, or raise settings.lock_wait");
}

static size_t count_levels(const job *self)
{
    size_t levels = 0;
    for (const ledger *book = self->ledger; book->outer != NULL; book = book->outer) {
        levels++;
    }
    return levels;
}

static ingot_status try_once(ingot_ctx *ctx, uint32_t flags, ingot_step step, void *argument)
{
    const job *self = job_of(ctx);
    INGOT_TRY(transaction_begin(ctx, flags | INGOT_IMPATIENT));
    const size_t levels = count_levels(self);
    const ingot_status status = step != NULL ? step(ctx, argument) : INGOT_OK;
    while (count_levels(self) > levels) {
        transaction_rollback(ctx);
    }
    if (count_levels(self) < levels) {
        ingot_fail(ctx->scope, "plugin_error",
                   "materialization \"%s\" ended a transaction that it had not begun",
                   self->node->materialized);
        return ingot_hint(ctx->scope,
                          "let the step return its status: the host commits or rolls back");
    }
    return transaction_end(ctx, status);
}

ingot_status transaction_run(ingot_ctx *ctx, uint32_t flags, ingot_step step, void *argument)
{
    job *self = job_of(ctx);
    /* Only the outermost call retries. An inner one would hold the outer transaction's locks while
     * it waited. */
    const bool retries = !self->retrying;
    retry waiting = retry_start(ctx->adapter);
    ingot_status status = INGOT_OK;
    self->retrying = true;
    do {
        status = try_once(ctx, flags, step, argument);
    } while (retries && retry_again(&waiting, &status));
    self->retrying = !retries;
    return status == INGOT_RETRY && retries ? name_blockers(self) : status;
}
