/* Refill: the destination stays the same object, and its rows become those of the staged table. */
#ifndef POSTGRES_REFILL_H
#define POSTGRES_REFILL_H

#include "citus.h"

/* Readers go on seeing the old rows, and are held only if the columns change. Both tables have the
 * one `distribution`. */
ingot_status postgres_refill(ingot_connection *connection, const ingot_publication *publication,
                             const postgres_distribution *distribution, ingot_names *warnings);

#endif
