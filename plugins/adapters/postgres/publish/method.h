/* The choice of how a relation is published. docs/readers.md has the same rules as a table. */
#pragma once

#include "catalog/attachments.h"
#include "catalog/catalog.h"
#include "catalog/shape.h"
#include "readers/old_readers.h"
#include "replication/coverage.h"

/* All that the choice depends on. Zeros describe a swap that nobody would notice. */
typedef struct postgres_situation {
    int32_t kind;                  /* of the new relation */
    postgres_attachments attached; /* of the destination */
    postgres_shape shape;
    postgres_distribution old_distribution;
    postgres_distribution new_distribution;
    postgres_old_readers readers;
    postgres_coverage coverage; /* of a table that is new at the destination */
    const char *older;          /* a process whose older snapshot outlasted the short wait */
    bool keep_object;           /* the caller asks for a refill */
    bool has_more;    /* the new table has partitions, indexes or the like that the old one lacks */
    bool enclosed;    /* in a transaction of the materialization's */
    bool uncommitted; /* that transaction wrote the new rows, so every snapshot is older */
    bool small;       /* the old and the new rows together */
    bool locks_keep_failing; /* attempts at a swap have failed for some time */
    bool repointing_failed;  /* an attempt could not point them at the new table */

    /* What is learned only once for all attempts. */
    bool waited;
    bool measured;
    bool has_early_steps;
} postgres_situation;

typedef enum postgres_method {
    POSTGRES_SWAP,
    POSTGRES_FROZEN_SWAP,
    POSTGRES_REFILL,
    POSTGRES_FIRST_FILL, /* a new table takes its place, and is then refilled with its own rows */
} postgres_method;

typedef struct postgres_choice {
    postgres_method method;
    const char *reason;
    bool waits; /* for pg_dump to end */
} postgres_choice;

postgres_choice postgres_choose_method(ingot_scope *scope, const postgres_situation *situation);

/* Returns the name by which `promotion_method` reports the method. */
const char *postgres_method_name(postgres_method method);

/* Fills in the rest of a situation that has its `attached`, `shape` and `readers`, as far as the
 * choice needs it. It gives older snapshots a moment to end. `staged` is NULL for a plan. */
ingot_status postgres_complete_situation(ingot_connection *connection, const ingot_relation *staged,
                                         postgres_situation *situation);

ingot_status postgres_foresee_method(ingot_connection *connection, const ingot_forecast *forecast,
                                     ingot_method *method);
