/*
 * How a model's cursor descends from the columns of the incremental models above it. The views and
 * tables in between are written into its query, as the database has them, for one proof over all.
 */
#pragma once

#include "execute/job.h"
#include "services/cursor/binding.h"

/* One place where the query comes to read such a model. */
typedef struct descent {
    const node *ancestor;
    const mention *proved; /* NULL if the cursor is not proved to come from it */
} descent;

typedef struct descent_list {
    INGOT_LIST(descent) places;
    bool reads_others; /* the query may lose rows by an input that none of the cursor comes from,
                          or by one that keeps no history */
    bool combines;     /* a row may be made from several */
} descent_list;

/* Every place for each of the `ancestors`. Call it outside a transaction. */
ingot_status descent_find(job *self, const cursor_binding *binding, const node_list *ancestors,
                          descent_list *found);

/* What to write after FROM to read a node, and the connection on which it lies. */
ingot_status descent_read_at_home(job *self, const node *input, ingot_connection **connection,
                                  const char **from);
