/* A model's transactions, and the ledger that is kept in step with them. */
#pragma once

#include "execute/ledger.h"

/* The services of the same names. */
ingot_status transaction_begin(ingot_ctx *ctx, uint32_t flags);
ingot_status transaction_commit(ingot_ctx *ctx);
void transaction_rollback(ingot_ctx *ctx);
ingot_status transaction_run(ingot_ctx *ctx, uint32_t flags, ingot_step step, void *argument);
const ingot_value *transaction_state(ingot_ctx *ctx);
void transaction_set_state(ingot_ctx *ctx, const char *key, const ingot_value *value);

/* Commits if `status` is INGOT_OK, and otherwise rolls back and returns it. */
ingot_status transaction_end(ingot_ctx *ctx, ingot_status status);

/* Inside a transaction: brings the destination's grants, indexes and comments up to date. */
ingot_status transaction_apply_attachments(job *self);

/* What publishing would change on an inspected relation; `record` is updated to match. */
ingot_status transaction_diff_attachments(job *self, const ingot_relation *relation,
                                          ingot_value *record, ingot_fittings *changes);
