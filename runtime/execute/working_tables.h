/* A job's working tables: naming them, copying inputs into them, and clearing them away. */
#pragma once

#include "execute/job.h"

/* Names the next working table on the connection. */
ingot_staging new_staging(job *self, ingot_connection *connection, int32_t purpose);

/* Streams the rows of the staging's query from one engine into its relation at another. */
ingot_status transfer_rows(ingot_connection *source, ingot_connection *destination,
                           ingot_staging *staging);

/* The services of ingot_find_shadow, ingot_discard and ingot_needs_rebuild. */
ingot_status find_shadow(ingot_ctx *ctx, const ingot_relation **shadow);
ingot_status discard_staged(ingot_ctx *ctx, const ingot_relation *relation);
ingot_status needs_rebuild(ingot_ctx *ctx, const char **reason);

/* Copies the rows of `from` to a working table of another connection, for the rest of the job. */
ingot_status copy_input(job *self, const node *input, ingot_connection *source, const char *from,
                        ingot_connection *connection, const char **copy);

/* Drops what the job staged. What cannot be dropped stays recorded for a later run. It keeps the
 * scope's error. */
void drop_staged(job *self, bool succeeded);

/* Records a relation that is of no more use but may not be dropped yet, so that it is dropped
 * later. */
void leave_staged(job *self, const ingot_relation *relation);
