/*
 * The transactions whose rows a model may not have seen, as a mapping from a name for each to when
 * it `began` and to its `horizon`, where the engine tells those.
 *
 * A table is a copy of its inputs as they were. So to its readers, a transaction that was open when
 * it was built stays open until it is built again.
 */
#pragma once

#include "execute/job.h"

/* Adds those that were open when the run began to the `open` of the job's lineage. */
void open_transactions_record(const job *self);

/* Sends what is queued. With `afresh`, also asks the engine of the job's query once more: a
 * transaction that began after the run has later times than it, but not always greater numbers. */
ingot_status open_transactions_list(job *self, bool afresh, const ingot_value **open);
