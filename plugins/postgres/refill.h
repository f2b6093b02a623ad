/* Refill: the destination stays the same object, and its rows become those of the staged table. */
#ifndef POSTGRES_REFILL_H
#define POSTGRES_REFILL_H

#include "session.h"

/* Readers go on seeing the old rows, and are held only if the columns change. */
ingot_status postgres_refill(ingot_connection *connection, const ingot_publication *publication,
                             ingot_names *warnings);

#endif
