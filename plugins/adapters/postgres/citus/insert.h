/* Inserts rows into a table that may be distributed, without losing any. */
#pragma once

#include "catalog/catalog.h"

/* Sends or queues `insert`, which copies the rows of `source` (as after FROM) into a table of this
 * distribution. A NULL in the distribution column is an error. */
ingot_status citus_checked_insert(ingot_connection *connection,
                                  const postgres_distribution *distribution, const char *insert,
                                  const char *source, const ingot_rows **result);
