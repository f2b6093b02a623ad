/* What this project built for this target and no longer names. */
#pragma once

#include <ingot/capture.h>

#include "compile/compiled.h"

typedef struct orphan {
    const catalog *catalog;
    const ingot_relation *relation;   /* inspected; for change capture, the table that it is on */
    const ingot_change_log *log;      /* NULL unless it is change capture */
    const ingot_relation *staged_for; /* NULL unless it is staging that a failed build kept */
    const char *kind; /* the materialization that built it, "change_capture" or "staging" */
    const char *model;
    const char *commit; /* the token in its record when it was found */
    const char *kept;   /* why it may not be dropped; NULL if it may */
} orphan;

typedef INGOT_LIST(orphan) orphan_list;

/* Adds the orphans of one catalog. It changes nothing. */
ingot_status pruning_find(ingot_connection *connection, const compiled_project *compiled,
                          const catalog *where, bool with_history, orphan_list *orphans);

/* Drops one that is not `kept`, with its records. It never cascades. */
ingot_status pruning_drop(ingot_connection *connection, const orphan *doomed);
