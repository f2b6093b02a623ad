/*
 * The worker threads of a run. Workers take nodes from the schedule themselves, and post events
 * that the calling thread passes to the observer, so a slow terminal never holds up a model.
 */
#pragma once

#include "execute/shared.h"
#include "run/run.h"

typedef struct crew crew;

typedef void (*crew_job)(shared_run *run, connection_set *connections, ingot_scope *results,
                         outcome *result);

/* Also makes the crew the receiver of the run's progress. */
crew *crew_new(ingot_scope *scope, shared_run *run, const run_observer *observer, int workers);

/* The first worker's connections, which the calling thread may use while the crew is not at work.
 */
connection_set *crew_connections(const crew *self);

/* Does `job` for each of `outcomes`, which go by node index and are NULL for nodes without work.
 * Returns when all have ended or been skipped. */
void crew_work(crew *self, crew_job job, const node_list *nodes, outcome **outcomes);
