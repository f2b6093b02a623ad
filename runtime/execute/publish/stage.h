/* Working relations: filled, held to the model's rules, recorded, and cleared away. */
#pragma once

#include "execute/job.h"

/* The services of ingot_stage_as, ingot_find_shadow, ingot_discard and ingot_needs_rebuild. */
ingot_status stage_query(ingot_ctx *ctx, const char *sql, uint32_t flags,
                         const ingot_relation **staged);
ingot_status find_shadow(ingot_ctx *ctx, const ingot_relation **shadow);
ingot_status discard_staged(ingot_ctx *ctx, const ingot_relation *relation);
ingot_status needs_rebuild(ingot_ctx *ctx, const char **reason);

/* As ingot_stage, from a stream that it releases. Each of `columns` has the type to store. */
ingot_status stage_stream(job *self, struct ArrowArrayStream *stream, const ingot_columns *columns,
                          const ingot_relation **staged);

/* Copies the rows of `from` to a working table of another connection, for the rest of the job. */
ingot_status copy_input(job *self, const node *input, ingot_connection *source, const char *from,
                        ingot_connection *connection, const char **copy);

/* Drops what the job staged. What cannot be dropped stays recorded for a later run. It keeps the
 * scope's error. */
void drop_staged(job *self, bool succeeded);

/* Records a relation that is of no more use but may not be dropped yet, so that it is dropped
 * later. */
void leave_staged(job *self, const ingot_relation *relation);
