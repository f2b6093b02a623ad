/* What a run does with each node. tasks/tasks.c has the table of them. */
#pragma once

#include "compile/compiled.h"

struct job;

typedef struct task {
    const char *name; /* in the results */
    const char *verb; /* in the last line of a run, as in "3 built" */

    bool builds;     /* it changes the database, and clears away what dead runs left */
    bool is_dry_run; /* it binds each node against its inputs as a build would leave them */
    bool reads_state;
    bool runs_audits;  /* singular ones too, on behalf of any model that they name */
    bool shows_action; /* each node's line is the answer, and says what would be done */

    /* Whether a selected node has anything to do. */
    bool (*applies_to)(const node *candidate);
    ingot_status (*perform)(struct job *self);
    /* Whether the children of a node that failed still run. `shape` holds the columns that were
     * found for it. May be NULL, for never. */
    bool (*goes_on)(const ingot_columns *shape);
} task;
