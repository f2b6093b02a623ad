/*
 * Views that no longer fit a relation's new columns.
 *
 * A change is simply tried. If the adapter answers with views that stood in its way, and each is a
 * view model of this run, their present SQL is audited against the new rows and the change is tried
 * again with them as replacements. No lock is held in between.
 */
#pragma once

#include "execute/job.h"

typedef struct replacing {
    job *job;
    const char *rows; /* the model's new rows; NULL if it is not the destination that changes */
    ingot_dependents dependents;
} replacing;

replacing replacing_start(job *owner, const char *rows);

/* Fails for the quoted `views`, which no longer fit the destination. `cause` may be NULL. */
ingot_status replacing_refuse(ingot_ctx *ctx, const ingot_names *views, const ingot_error *cause);

/* Runs `step`, which hands `dependents` to the adapter, through ingot_transact. */
ingot_status replacing_run(replacing *self, uint32_t flags, ingot_step step, void *argument);
