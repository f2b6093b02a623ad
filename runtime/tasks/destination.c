#include "tasks/destination.h"

#include "execute/gate/guard.h"
#include "execute/ledger.h"
#include "execute/publish/replication.h"
#include "state/records.h"
#include "state/working.h"

void destination_find_absent(job *self)
{
    self->found_absent = true;
    self->ctx.existing = NULL;
    self->ctx.previous_materialization = NULL;
    self->ctx.query_changed = false;
    self->ctx.inherits_rows = false;
    protection_note_created(self->ledger->scope, self->ledger->record);
    self->ledger->record_changed = true;
}

ingot_status destination_learn(job *self, const ingot_relation *inspected,
                               const ingot_records *records)
{
    ingot_ctx *ctx = &self->ctx;
    ledger *book = self->ledger;
    ingot_value *record = NULL;
    ingot_value *working = NULL;
    INGOT_TRY(state_parse(ctx->scope, records, RECORD_DESTINATION, &record));
    INGOT_TRY(working_read(ctx->scope, records, &working));
    book->record = ingot_copy_value(book->scope, record);
    book->working = ingot_copy_value(book->scope, working);
    book->stored_digest = ledger_digest(ctx->scope, record);
    INGOT_TRY(guard_move(self, inspected));
    if (inspected->kind == INGOT_ABSENT) {
        destination_find_absent(self);
        return INGOT_OK;
    }
    protection_note_found(book->scope, book->record, records, inspected);
    protection_note_started(book->scope, book->record, self->node, inspected);
    const char *fingerprint = ingot_get_text(record, "fingerprint", ctx->fingerprint);
    ctx->existing = inspected;
    ctx->previous_materialization = ingot_get_text(record, "materialization", NULL);
    /* A shared table's record has the query of whichever model wrote last. */
    const bool is_anothers = (self->node->traits & INGOT_SHARES_DESTINATION) != 0 &&
                             !ingot_is(record, "model", ctx->model);
    ctx->query_changed = !is_anothers && !ingot_equal(fingerprint, ctx->fingerprint);
    ctx->inherits_rows = protection_keeps_rows(record, self->node);
    INGOT_TRY(guard_destination(self, INTENT_BUILD));
    return self->claimed ? replication_ready(self) : INGOT_OK;
}
