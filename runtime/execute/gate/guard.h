/* Checks with the rule in state/protection.h before a job replaces, empties or drops a relation. */
#pragma once

#include "execute/job.h"
#include "state/protection.h"

/* Whether the job may do this to its destination. */
ingot_status guard_destination(job *self, intent wanted);

/* Whether `asker` may replace a relation that is only named: its destination, or any other. */
ingot_status guard_relation(job *self, const node *asker, ingot_connection *connection,
                            const ingot_relation *named, intent wanted);

/* Fails if the model has accumulated rows in another schema for this target, and may not start
 * again without them. `inspected` is its new destination. */
ingot_status guard_move(job *self, const ingot_relation *inspected);

/* The `guard` of a job's borrower, whose argument is the ctx. */
ingot_status guard_operation(void *argument, ingot_connection *connection,
                             const ingot_relation *named, bool keeps_table);

/* The service ingot_may_rebuild. */
ingot_status guard_may_rebuild(ingot_ctx *ctx);
