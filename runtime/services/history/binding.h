/* A history, tied to the columns of its source and of its table. */
#pragma once

#include <ingot/writes.h>

#include "services/write/keys.h"

/* A request, with its names resolved against the table as it will be. */
typedef struct bound_history {
    const ingot_history *request;
    const ingot_relation *source; /* aligned to `columns` */
    const ingot_relation *target; /* aligned too; NULL for a new history */
    ingot_columns columns;        /* the source's, and those that have `left` it */
    ingot_columns left;           /* were checked when the query last had them, and are NULL now */
    keyset keys;
    ingot_columns checked;          /* unused when there is an `updated_at` */
    const ingot_column *updated_at; /* each of these three may be NULL */
    const ingot_column *observed_at;
    const ingot_column *first_valid_from;
    const ingot_column *valid_from;
    const ingot_column *valid_to;
    const char *clock;        /* SQL for the time of the run, in the type of `valid_from` */
    const char *last_picture; /* SQL for the latest `observed_at` already loaded; may be NULL */
} bound_history;

/* Stages the source if need be, and plans how an existing table follows its columns. `own` are the
 * columns that the history keeps itself: its two bounds, and then any `is_current`. */
ingot_status history_bind(ingot_ctx *ctx, const ingot_history *request,
                          const ingot_names *checked_before, bound_history *history,
                          ingot_columns *own, ingot_alteration *alteration);

/* Behind ingot_shape_history. */
ingot_status history_shape(ingot_ctx *ctx, const ingot_history *request, ingot_columns *columns);
