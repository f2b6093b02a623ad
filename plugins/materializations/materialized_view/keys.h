/* The key values that the logged changes touch, and conditions that select their rows. */
#pragma once

#include "analysis/analysis.h"

typedef struct touched_keys {
    const char *query;
    const ingot_rows *values; /* NULL when there are too many to list */
    int64_t count;            /* at least this many, if they are not listed */
} touched_keys;

/* Call it inside the snapshot in which the logs were inspected. */
ingot_status keys_find(ingot_ctx *ctx, const analysis *analysed, touched_keys *keys);

/* Two conditions that select the same rows: of the view as it is stored, and of its query. They
 * may select more than the keys' own. */
const char *keys_stored_condition(ingot_ctx *ctx, const analysis *analysed,
                                  const touched_keys *keys);
const char *keys_query_condition(ingot_ctx *ctx, const analysis *analysed,
                                 const touched_keys *keys);
