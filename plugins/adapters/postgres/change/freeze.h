/*
 * Freezing: writing a table's rows anew, so that every snapshot sees them, however old it is.
 *
 * Only COPY FREEZE does that, and only into a table that its own transaction has made or truncated.
 * The table stays the same object, with all that is attached to it.
 */
#pragma once

#include "wire/session.h"

/* Inside a transaction, which then holds the table and its partitions exclusively. A table that
 * this role cannot truncate without harm is left as it is. */
ingot_status postgres_freeze(ingot_connection *connection, const ingot_relation *table);

/* Comes before a change that would harm older snapshots unless the table were frozen afterwards. If
 * it cannot be, or a dump is running, this ends in INGOT_RETRY until those snapshots have ended. */
ingot_status postgres_plan_freezing(ingot_connection *connection, const ingot_relation *table,
                                    bool *can_freeze);

/* Truncates the table, and gives it the source's rows, frozen. `columns` are all that it stores,
 * and the source has them with the same types. The table must have no trigger, rule or key that
 * interferes with TRUNCATE or COPY. */
ingot_status postgres_load_frozen(ingot_connection *connection, const ingot_relation *table,
                                  const ingot_relation *source, const ingot_names *columns);

/* Queues a query whose one cell changes if the table, or a partition of it, is written anew. */
const ingot_rows *postgres_queue_files(ingot_connection *connection, const ingot_relation *table);

/* Freezes the table if it has been written anew since that query. `before` may be NULL. */
ingot_status postgres_freeze_if_rewritten(ingot_connection *connection, const ingot_relation *table,
                                          const ingot_rows *before);

/* SQL for whether every column of a relation can be sent and received in binary, to any depth. */
#define POSTGRES_HAS_BINARY_FORM(relation)                                                         \
    "(WITH RECURSIVE used (type) AS (\n"                                                           \
    "     SELECT atttypid FROM pg_attribute WHERE attrelid = " relation " AND attnum > 0\n"        \
    "     UNION\n"                                                                                 \
    "     SELECT unnest(ARRAY[t.typbasetype, t.typelem]\n"                                         \
    "                   || ARRAY(SELECT rngsubtype FROM pg_range\n"                                \
    "                            WHERE t.oid IN (rngtypid, rngmultitypid))\n"                      \
    "                   || ARRAY(SELECT atttypid FROM pg_attribute\n"                              \
    "                            WHERE attrelid = t.typrelid AND attnum > 0))\n"                   \
    "     FROM used, LATERAL (SELECT * FROM pg_type WHERE oid = used.type OFFSET 0) AS t)\n"       \
    " SELECT count(*) = 0 FROM used\n"                                                             \
    " WHERE (SELECT typsend::oid = 0 OR typreceive::oid = 0 FROM pg_type WHERE oid = used.type))"
