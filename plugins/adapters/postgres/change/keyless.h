/*
 * Published tables that have no key.
 *
 * Under REPLICA IDENTITY FULL a subscriber finds each row that goes by a scan that compares every
 * column. It halts on a type without equality, and falls far behind if many rows go. In those cases
 * the table is truncated and filled instead, while readers wait.
 */
#pragma once

#include "replication/coverage.h"

/* Gives a table of Ingot's a replica identity if it needs one. Inside a transaction. */
ingot_status postgres_give_identity(ingot_connection *connection, const ingot_relation *table);

/* The adapter's operation: the same, in a short transaction of its own. */
ingot_status postgres_ready_replication(ingot_connection *connection, const ingot_relation *table);

typedef enum postgres_removal {
    POSTGRES_BY_ROW,
    POSTGRES_BY_TRUNCATE,
    POSTGRES_NO_REMOVAL, /* no row goes, and the server would refuse even an idle DELETE */
} postgres_removal;

/* `going` is a query that counts the rows to be deleted or updated; NULL stands for all. Fails if
 * there is no way that subscribers could follow. */
ingot_status postgres_choose_removal(ingot_connection *connection, const ingot_relation *table,
                                     const postgres_coverage *coverage, const char *going,
                                     postgres_removal *removal);

/* The adapter's `write`. */
ingot_status postgres_write_published(ingot_connection *connection, const ingot_dml *dml,
                                      const ingot_rows **result);
