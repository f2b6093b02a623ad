/* The DDL that readies a subscriber's table for a change to its columns or indexes. */
#pragma once

#include "replication/coverage.h"

/* The statement that adds or retypes one column; NULL if it needs none. `old` may be NULL. */
const char *postgres_column_ddl(ingot_scope *scope, const ingot_relation *table,
                                const ingot_column *old, const ingot_column *column);

/* Adds nothing unless the table has subscribers. `replaces_rows` says that they will get all rows
 * anew. `coverage` becomes keyless if a column of the key is dropped. */
ingot_status postgres_add_alteration_ddl(ingot_connection *connection,
                                         const ingot_alteration *alteration, bool replaces_rows,
                                         postgres_coverage *coverage, ingot_names *ddl);
