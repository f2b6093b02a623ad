/* Refill: the destination stays the same object, and its rows become those of the staged table. */
#pragma once

#include "catalog/attachments.h"
#include "catalog/catalog.h"

/* Readers go on seeing the old rows, and are held only if the columns change. Both tables have the
 * one `distribution`. */
ingot_status postgres_refill(ingot_connection *connection, ingot_publication *publication,
                             const postgres_distribution *distribution, ingot_names *warnings);

/* Fails if a refill could not drop these columns, and takes out those that it would keep. */
ingot_status postgres_foresee_removal(ingot_connection *connection,
                                      const postgres_attachments *attached, ingot_names *removed);
