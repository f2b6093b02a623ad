/*
 * Holds every materialization to its model's audits and contract, however it publishes.
 *
 * The gate sees each statement that the materialization sends, so it knows whether a relation has
 * changed since it was checked. Whatever has not been checked as it now is, it checks itself:
 * before a promotion, before a commit that changes the destination, and when the materialization
 * returns. One that checks its own rows, as the built-ins do, costs no further statement.
 */
#pragma once

#include "execute/job.h"

/* Call these before and after the materialization. Closing keeps the scope's error. */
ingot_status gate_open(job *self);
void gate_close(job *self);
/* Judges a materialization that has returned without an error. */
ingot_status gate_finish(job *self);

/* While it is quiet, the gate ignores statements. This is for those that are sent while the
 * materialization runs, but are not its own. */
void gate_set_quiet(job *self, bool quiet);

/* The services of the same names, which tell the gate what they do. */
ingot_status gate_stage(ingot_ctx *ctx, const char *sql, uint32_t flags,
                        const ingot_relation **staged);
ingot_status gate_discard(ingot_ctx *ctx, const ingot_relation *relation);
ingot_status gate_run_audits(ingot_ctx *ctx, const ingot_relation *relation,
                             ingot_audit_results *results);
ingot_status gate_audit_delta(ingot_ctx *ctx, const ingot_relation *delta);
void gate_set_audited(ingot_ctx *ctx, bool audited);
ingot_status gate_promote(ingot_ctx *ctx, const ingot_relation *staged, uint32_t flags);
ingot_status gate_alter(ingot_ctx *ctx, const ingot_alteration *alteration);
