/* Seeds: a CSV file streamed into a staging table, and promoted like any table. */
#pragma once

#include "execute/job.h"

ingot_status materialize_seed(ingot_ctx *ctx);

/* The columns that loading the seed would give. */
ingot_status describe_seed(job *self, ingot_columns *columns);

/* Logs what the judge of a data file has to say of it. */
void log_seed_warnings(ingot_ctx *ctx, const error_list *warnings);
