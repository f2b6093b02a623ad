/*
 * The one rule for what may be replaced, emptied or dropped.
 *
 * Builds, plans, plugins and `prune` all describe what they mean to do as an `attempt`, and ask
 * here. Ingot built a relation if its record says so by name. The engine's identity for it counts
 * only for `prune`, so that a restored database builds as before.
 */
#pragma once

#include "compile/compiled.h"
#include "project/run_options.h"

typedef enum intent {
    INTENT_BUILD,   /* to call the materialization, whatever it then does */
    INTENT_REFILL,  /* to replace all rows, and keep the table */
    INTENT_REPLACE, /* to drop or rename the relation, or put another in its place */
    INTENT_LEAVE,   /* to start again in another schema, and leave the relation behind */
} intent;

typedef struct attempt {
    const compiled_project *compiled;
    const endpoint *endpoint;
    const node *asker; /* NULL for `prune` */
    intent intent;
    const run_options *options;
    const ingot_relation *relation; /* inspected */
    const ingot_value *record;      /* its "destination" record, which may be empty */
    bool model_has_moved;           /* for `prune`: the project builds that model elsewhere now */
} attempt;

typedef enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_OTHER_TARGET, /* another project or target built it */
    OBSTACLE_OTHER_NODE,   /* it is a source, or another model's destination */
    OBSTACLE_FOREIGN,      /* Ingot did not build it */
    OBSTACLE_REMADE,       /* it was dropped and made again since Ingot built it */
    OBSTACLE_HISTORY,
    OBSTACLE_ACCUMULATED, /* its rows were gathered over several runs */
    OBSTACLE_NEVER_REBUILT,
    OBSTACLE_LEFT_BEHIND, /* the model would go on without the rows that it gathered there */
} obstacle;

obstacle protection_decide(const attempt *what);

/* Fails with the remedy if there is an obstacle. It then counts the rows, because an empty table
 * has none to lose. */
ingot_status protection_require(ingot_connection *connection, const attempt *what);

/* Brings the record up to date with what the run found at the destination. */
void protection_note_found(ingot_scope *scope, ingot_value *record, const ingot_records *stored,
                           const ingot_relation *found);
/* A materialization that finds a table and promotes nothing changes it in place, so the table may
 * hold the only copy of earlier runs' rows. protection_note_started assumes that this will happen,
 * and protection_note_promoted records that it did not. */
void protection_note_started(ingot_scope *scope, ingot_value *record, const node *model,
                             const ingot_relation *found);
void protection_note_promoted(ingot_scope *scope, ingot_value *record, bool kept_table);
/* Records that Ingot has created the relation, and clears the flags that described an earlier
 * one. */
void protection_note_created(ingot_scope *scope, ingot_value *record);
/* Records the traits of `model` that the rule will still need after its header changes or is
 * deleted. */
void protection_note_published(ingot_scope *scope, ingot_value *record, const node *model);

/* Whether the table is Ingot's own, and not one of someone else's to which `model` adds rows. */
bool protection_is_own_table(const ingot_value *record, const node *model);

/* Whether `model` goes on from the rows that another materialization gathered. */
bool protection_keeps_rows(const ingot_value *record, const node *model);
