/* All that the catalog records a query as depending on, at any depth, beside its relations. */
#pragma once

#include "capture/determinism.h"

/* Finds those objects for the temporary view `ingot_bound`, in a transaction that will be rolled
 * back. NULL if there are plainly none. */
const ingot_rows *postgres_queue_definitions(ingot_connection *connection,
                                             const postgres_usage *usage);

/* Sets the binding's `definitions` and `opaque`. If the query has not yet been found to be
 * nondeterministic, this may also set `unsteady`, which names the cause. */
ingot_status postgres_judge_definitions(ingot_connection *connection, const postgres_usage *usage,
                                        const ingot_rows *objects, ingot_binding *binding);
