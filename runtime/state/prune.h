/* Finds and drops orphans: what this project built for this target, and no longer names. */
#pragma once

#include <ingot/capture.h>

#include "compile/compiled.h"
#include "project/run_options.h"

typedef struct orphan {
    const endpoint *endpoint;
    const ingot_relation *relation;   /* inspected; for change capture, the table that it is on */
    const ingot_change_log *log;      /* NULL unless it is change capture */
    const ingot_relation *staged_for; /* NULL unless it is staging that a failed build kept */
    const char *kind; /* the materialization that built it, "change_capture" or "staging" */
    const char *model;
    const char *commit; /* the token in its record when it was found */
    const char *kept;   /* why it may not be dropped; NULL if it may */
} orphan;

typedef INGOT_LIST(orphan) orphan_list;

/* Whether only its record is left, as after a rename or a drop by hand. */
static inline bool orphan_is_gone(const orphan *self)
{
    return self->log == NULL && self->staged_for == NULL && self->relation->kind == INGOT_ABSENT;
}

/* Adds the orphans of one endpoint, under the command's flags. It changes nothing. */
ingot_status prune_find(ingot_connection *connection, const compiled_project *compiled,
                        const endpoint *where, const run_options *options, orphan_list *orphans);

/* Drops one that is not `kept`, with its records. It never cascades. */
ingot_status prune_drop(ingot_connection *connection, const orphan *doomed);
