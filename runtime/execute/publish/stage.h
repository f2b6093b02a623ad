/* Staging: fills a working table with the model's rows, and holds them to its rules. */
#pragma once

#include "execute/working_tables.h"

/* The service of ingot_stage_as. */
ingot_status stage_query(ingot_ctx *ctx, const char *sql, uint32_t flags,
                         const ingot_relation **staged);

/* As ingot_stage, from a stream that it releases. Each of `columns` has the type to store. */
ingot_status stage_stream(job *self, struct ArrowArrayStream *stream, const ingot_columns *columns,
                          const ingot_relation **staged);
