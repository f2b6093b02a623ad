/*
 * The lineage of every node as the database has it, for one run of `build` or `plan`.
 *
 * A node that the run builds leaves its lineage here for its children. That of any other is read
 * from its record, and not from its file, which may have been edited since it was built.
 */
#pragma once

#include "execute/job.h"

typedef struct ancestry ancestry;

/* It lasts until `scope` closes, and any worker may use it. */
ancestry *ancestry_new(ingot_scope *scope, const compiled_project *compiled);

/* The node's lineage, which lasts as long as the run. Call it outside a transaction. */
ingot_status ancestry_get(job *self, const node *ancestor, const ingot_value **lineage);

/* Sets the job's `lineage`: what its node will have been built from. */
ingot_status ancestry_trace(job *self);
/* Writes the job's lineage into the record of a destination that is being published. */
void ancestry_publish(job *self, ingot_scope *scope, ingot_value *record);
/* Passes the lineage in the node's final record on to its children and to its outcome. */
void ancestry_share(job *self, const ingot_value *record);
/* The same in `plan`, for the record that the build would leave. */
void ancestry_foresee(job *self, const ingot_columns *columns, bool rebuilds);

/* A function has a record of its own kind. Reads it, and sets `*next` to what must be written when
 * the function is defined; NULL if that is nothing new. Tells the function's callers of it. */
ingot_status ancestry_trace_function(job *self, bool *is_recorded, const ingot_value **next);
