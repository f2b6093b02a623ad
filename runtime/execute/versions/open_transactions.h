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

/* Lists the open transactions, and sends what is queued. With `afresh`, it also asks the query's
 * engine again. A transaction that began after the run did writes later times than the run's start,
 * but it does not always write greater numbers. */
ingot_status open_transactions_list(job *self, bool afresh, const ingot_value **open);
