/* Seeds: a CSV file streamed into a staging table, and promoted like any table. */
#pragma once

#include "execute/job.h"

ingot_status seeding_materialize(ingot_ctx *ctx);

/* The columns that loading the seed would give. */
ingot_status seeding_describe(job *self, ingot_columns *columns);

/* Logs what the judge of a data file has to say of it. */
void seeding_log_warnings(ingot_ctx *ctx, const error_list *warnings);
