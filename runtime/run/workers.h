/*
 * The worker threads of a run. Workers take nodes from the schedule themselves, and post events
 * that the calling thread passes to the observer, so a slow terminal never holds up a model.
 */
#pragma once

#include "execute/shared.h"
#include "run/run.h"

typedef struct worker_pool worker_pool;

typedef void (*worker_job)(shared_run *run, connection_set *connections, ingot_scope *results,
                           outcome *result);

/* Creates the pool, and makes it the receiver of the run's progress. */
worker_pool *workers_new(ingot_scope *scope, shared_run *run, const run_observer *observer,
                         int workers);

/* Returns the first worker's connections, which the calling thread may use while no worker is
 * running. */
connection_set *workers_connections(const worker_pool *self);

/* Does `job` for each of `outcomes`, which go by node index and are NULL for nodes without work.
 * Returns when all have ended or been skipped. */
void workers_work(worker_pool *self, worker_job job, const node_list *nodes, outcome **outcomes);
