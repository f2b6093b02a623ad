/*
 * A model's query as it was when its table was last written, over the data of today. Each parent
 * that has changed since is replaced by its own old query, and so on upwards.
 */
#pragma once

#include "execute/job.h"

typedef struct old_logic {
    const char *sql; /* NULL if it is not known */
    /* It differs from the present logic in every way that the table's did. Where the two give the
     * same value, only the data can have changed. */
    bool is_whole;
    /* The old functions that it calls, under names of their own, each after those that it calls. */
    INGOT_LIST(const ingot_function *) functions;
} old_logic;

/* `start` and `end` are SQL for the cursor's bounds. Call it outside a transaction. */
ingot_status old_logic_find(job *self, const char *start, const char *end, old_logic *found);
