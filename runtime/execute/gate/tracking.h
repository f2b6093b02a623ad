/* What is known of each relation that a materialization works on, kept up by reading its SQL. */
#pragma once

#include "sql/effects.h"

#include <ingot/relation.h>

typedef enum verdict { VERDICT_NONE, VERDICT_PASSED, VERDICT_FAILED } verdict;

typedef struct tracked {
    const char *schema;
    const char *name;
    const char *sql;
    bool is_query;
    verdict verdict;     /* of the audits, on its present rows */
    bool meets_contract; /* known to, with its present rows */
    bool has_model_rows; /* it was staged with some, so something is expected to become of it */
    bool used;           /* read, edited or promoted; an audit does not count */
    bool uncommitted;    /* a rollback may change it */
} tracked;

typedef struct tracking {
    ingot_scope *scope;
    tracked destination;
    INGOT_LIST(tracked *) others; /* those that are gone and were used are forgotten */
    effect pending;               /* the strongest on the destination in the open transaction */
    bool changed;                 /* a change of the destination has been committed */
    bool doubted;                 /* a statement may have changed it */
    bool is_new; /* the destination is another relation than before, whose columns are unchecked */
    bool was_altered; /* its columns may have changed since they were checked */
    bool is_partial;  /* readers have no whole destination to lose: it is being filled in steps */
} tracking;

tracking tracking_start(ingot_scope *scope, const ingot_relation *destination, bool exists);

/* Starts tracking the relation if need be. */
tracked *tracking_find(tracking *self, const ingot_relation *relation);
void tracking_forget(tracking *self, const ingot_relation *relation);

void tracking_note_statement(tracking *self, const char *sql, bool in_transaction);
void tracking_note_effect(tracking *self, tracked *target, effect what, bool in_transaction);
/* Inside a transaction: the destination's rows or columns may change in a way that is not seen. */
void tracking_note_indirect_change(tracking *self);
void tracking_note_level_end(tracking *self, bool committed, bool is_outermost);

/* Marks each relation that `query` reads as having passed the audits, because the query has. */
void tracking_pass_parts(tracking *self, const char *query);

/* Whether rows that failed an audit were neither mended nor read. */
bool tracking_has_abandoned_rows(const tracking *self);
/* Whether other rows of the model were staged, and never used. */
bool tracking_has_unused_rows(const tracking *self);
