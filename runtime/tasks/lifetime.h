/* The start and the end of a job. Its ctx gets its services here. */
#pragma once

#include "execute/job.h"

/* A job for `result->node`, with no connection yet. It borrows `connections` until job_close. */
job *job_open(shared_run *run, connection_set *connections, ingot_scope *results, outcome *result);
/* Rolls back what is open, and records `status` and the scope's error in the outcome. */
void job_close(job *self, ingot_status status);
