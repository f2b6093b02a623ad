/*
 * What the database's publications mean for a table. Logical replication carries rows and no DDL,
 * and a subscriber that cannot apply one change halts for all of its tables.
 */
#pragma once

#include "wire/session.h"

/* clang-format off */

/* SQL for whether the publication `p` covers every logged table of a schema, given its
 * identifier. */
#define POSTGRES_COVERS_SCHEMA(schema) \
    "(p.puballtables OR EXISTS (SELECT FROM pg_catalog.pg_publication_namespace\n" \
    "                           WHERE pnpubid = p.oid AND pnnspid = " schema "))"

/* SQL for whether any publication does. */
#define POSTGRES_IS_SCHEMA_PUBLISHED(schema) \
    "EXISTS (SELECT FROM pg_catalog.pg_publication AS p WHERE " POSTGRES_COVERS_SCHEMA(schema) ")"

/* SQL for whether `p` covers the pg_class row `c`, itself or as a partition. */
#define POSTGRES_COVERS(c) \
    "(" c ".relpersistence = 'p' AND " c ".relkind IN ('r', 'p') AND EXISTS (\n" \
    "    SELECT FROM (SELECT " c ".oid, " c ".relnamespace\n" \
    "                 UNION ALL\n" \
    "                 SELECT relid, (SELECT relnamespace FROM pg_class WHERE oid = relid)\n" \
    "                 FROM pg_partition_ancestors(" c ".oid)) AS line (member, schema)\n" \
    "    WHERE " POSTGRES_COVERS_SCHEMA("line.schema") "\n" \
    "       OR EXISTS (SELECT FROM pg_publication_rel\n" \
    "                  WHERE prpubid = p.oid AND prrelid = line.member)))"

/* SQL for whether the database has a logical slot. Without one, nobody receives its changes. */
#define POSTGRES_HAS_SLOT \
    "EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database())"

/* clang-format on */

/* A table counts with its partitions. One that is absent counts as a new table would. */
typedef struct postgres_coverage {
    const char *publication; /* one that covers it; if NULL, so is all the rest false */
    bool subscribed;         /* the database has a logical slot */
    bool partition;          /* it is one */
    bool all_columns;        /* some publication has no column list, and so sends new columns */
    bool keyless;            /* its deletes or updates are published, and no key finds their rows */
    bool undecided;          /* it has no key, and nobody has chosen another replica identity */
    bool full;               /* it has REPLICA IDENTITY FULL, which a column list rules out */
    bool comparable;         /* a subscriber can find a row by the values of all columns */
    bool may_truncate;       /* we may, and every subscriber would learn of it */
    bool plain; /* nothing watches, hides or numbers its rows, or would refuse them again */
} postgres_coverage;

/* The first queues the query, and the second reads its rows after a flush. */
const ingot_rows *postgres_queue_coverage(ingot_connection *connection,
                                          const ingot_relation *table);
postgres_coverage postgres_read_coverage(const ingot_rows *rows);

/* Asks the server only if the last claim found a publication in the database. */
ingot_status postgres_find_coverage(ingot_connection *connection, const ingot_relation *table,
                                    postgres_coverage *coverage);

/* These refresh the session's `publications`, around a flush. Each claim does so. */
const ingot_rows *postgres_queue_publications(ingot_connection *connection,
                                              const ingot_relation *destination);
void postgres_read_publications(ingot_connection *connection, const ingot_rows *rows);
