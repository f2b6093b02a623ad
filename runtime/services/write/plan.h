/* The statements of one write, worked out before its transaction so that a retry is cheap. */
#pragma once

#include <ingot/writes.h>

typedef struct write_plan {
    ingot_alteration alteration; /* its `table` is the target */
    INGOT_LIST(const ingot_dml *) statements;
    const ingot_relation *helper;  /* staged for the statements to read; may be NULL */
    const ingot_relation *delta;   /* dropped once it is published; may be NULL */
    const ingot_value *state;      /* entries to commit with them; may be NULL */
    const ingot_relation *audited; /* what a publication audits; NULL for the destination */
    int64_t rows;                  /* out: inserted, updated or deleted */
} write_plan;

/* Adds a statement against the plan's target. */
ingot_dml *write_plan_add(ingot_scope *scope, write_plan *plan, int32_t kind,
                          const ingot_relation *source);

/* Sets the plan's entries of the state, for a caller that publishes by other means. */
void write_plan_set_state(ingot_ctx *ctx, const write_plan *plan);
/* In a transaction of its own, nested if one is open. */
ingot_status write_plan_run(ingot_ctx *ctx, write_plan *plan);
/* Deletes the staged rows that pass `filter`, counts them, and corrects the relation's `rows`. */
ingot_status write_plan_remove_staged(ingot_ctx *ctx, const char *filter,
                                      const ingot_relation **staged, int64_t *rows);
/* Audits the destination before it commits, and retries a wait for a lock. */
ingot_status write_plan_publish(ingot_ctx *ctx, write_plan *plan);
