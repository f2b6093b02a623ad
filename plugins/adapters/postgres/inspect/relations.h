/* Reads what the host wants to know of a relation. Every query uses an index of the catalog, so its
 * cost does not grow with the database. */
#pragma once

#include "wire/session.h"

/* The queries of an inspection, which have been queued. Their rows arrive with the next flush. */
typedef struct postgres_inspection {
    ingot_relation *relation;
    const ingot_rows *summary;
    const ingot_rows *columns;
    const ingot_rows *grants;
    const ingot_rows *indexes;
    const ingot_rows *distribution;
} postgres_inspection;

postgres_inspection postgres_queue_inspection(ingot_connection *connection,
                                              ingot_relation *relation);
/* Fills the relation, after a successful flush. */
void postgres_read_inspection(ingot_connection *connection, const postgres_inspection *inspection);

ingot_status postgres_inspect(ingot_connection *connection, const ingot_relations *relations);

ingot_status postgres_resolve(ingot_connection *connection, const char *sql,
                              ingot_relation **relation);
