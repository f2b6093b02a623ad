/* Seeds: a CSV file streamed into a staging table, and promoted like any table. */
#pragma once

#include "execute/job.h"

ingot_status materialize_seed(ingot_ctx *ctx);

/* The columns that loading the seed would give. */
ingot_status describe_seed(job *self, ingot_columns *columns);
