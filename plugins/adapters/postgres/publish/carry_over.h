/*
 * What a new relation takes over from the one that it replaces.
 *
 * Building an index or checking a constraint reads every row, so these early steps run before the
 * swap, under interim names. The rest only touches the catalog, and is done under the lock, once
 * the old relation is gone.
 */
#pragma once

#include "catalog/attachments.h"
#include "catalog/catalog.h"

typedef struct postgres_step {
    const char *sql;
    const char *undo; /* harmless if `sql` never ran; may be NULL */
    bool repeatable;  /* running it twice is no error */
} postgres_step;

typedef INGOT_LIST(postgres_step) postgres_steps;

typedef struct postgres_carry_over {
    postgres_steps before_swap; /* on the replacement, under its working name */
    ingot_names after_swap;     /* on the replacement, under the destination's name */
    ingot_names losses;         /* warnings, for what cannot be carried over */
    ingot_names interim_names;  /* of indexes; `real_names` is in the same order */
    ingot_names real_names;
} postgres_carry_over;

typedef struct postgres_replacement {
    const ingot_relation *relation; /* with its `kind` */
    ingot_names columns;
    bool copy_grants;
    ingot_names drop_indexes;
    ingot_indexes indexes; /* declared ones */
    postgres_distribution distribution;
} postgres_replacement;

postgres_carry_over postgres_plan_carry_over(ingot_scope *scope,
                                             const postgres_attachments *attached,
                                             const postgres_replacement *replacement);

/* Adds the indexes and constraints that the replacement still lacks. `done` lists the steps that it
 * has had. Those that are no longer wanted are undone. */
ingot_status postgres_run_early_steps(ingot_connection *connection,
                                      const postgres_carry_over *carried,
                                      const postgres_steps *done);

void postgres_queue_all(ingot_connection *connection, const ingot_names *statements);

/* Whether the relation has an index of this name that is not to be dropped. */
bool postgres_keeps_index(const postgres_attachments *attached, const ingot_names *drop_indexes,
                          const char *name);

/* Returns the warning that `what` was dropped because its column is gone. */
const char *postgres_describe_loss(ingot_scope *scope, const char *what, const char *column);
