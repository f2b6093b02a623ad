/*
 * DDL that a subscriber must have first. A change that needs any is refused while the database has
 * a logical slot, unless the settings allow it, and then the DDL is logged.
 */
#pragma once

#include "replication/coverage.h"

/* A table, as far as a subscriber must have it too. */
typedef struct postgres_outline {
    const ingot_relation *table; /* named; one that was read also has its `identity` */
    ingot_columns columns;
    const char *key;          /* PRIMARY KEY (...), or NULL */
    const char *partition_of; /* PARTITION OF ... FOR VALUES ..., or NULL */
    const char *partition_by; /* likewise */
    const char *publication;  /* one that sends all of its columns, or NULL */
} postgres_outline;

typedef INGOT_LIST(postgres_outline *) postgres_outlines;

/* SQL for the outlines of the tables whose pg_class row `c` meets the condition. `c.is_ours` holds
 * if this transaction has the table locked exclusively. Only then are its keys read, which could
 * otherwise wait for a lock. */
const char *postgres_outlines_query(ingot_scope *scope, const char *condition);
postgres_outlines postgres_read_outlines(ingot_scope *scope, const ingot_rows *rows);

/* Adds what takes a subscriber from `before`, which is NULL for a new table, to `after`. */
void postgres_add_ddl(ingot_scope *scope, const ingot_columns *before,
                      const postgres_outline *after, ingot_names *ddl);

/* Fails if there is any DDL, unless it is allowed. `table` is the first that it concerns. */
ingot_status postgres_require_ddl(ingot_connection *connection, const ingot_relation *table,
                                  const char *publication, const ingot_names *ddl);

/* Each judges one change before it is made. */
ingot_status postgres_admit_table(ingot_connection *connection, const ingot_relation *destination,
                                  const ingot_relation *staged, const postgres_coverage *coverage);
/* This one also gives the table's coverage, as it will be afterwards. */
ingot_status postgres_admit_alteration(ingot_connection *connection,
                                       const ingot_alteration *alteration, bool replaces_rows,
                                       postgres_coverage *coverage);
/* `definition` is the new table's CREATE TABLE. */
ingot_status postgres_admit_definition(ingot_connection *connection, const ingot_relation *table,
                                       const char *definition);

/* Judges a planned build in the same way. The session's `publications` must be up to date. */
ingot_status postgres_foresee_ddl(ingot_connection *connection, const ingot_forecast *forecast);

/* Warns that subscribers keep their copy of a table that is about to go, if they have one. */
ingot_status postgres_warn_of_copies(ingot_connection *connection, const ingot_relation *table);
