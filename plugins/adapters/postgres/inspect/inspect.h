/* The adapter's operations that ask the database a question, and change nothing. */
#pragma once

#include "wire/session.h"

/* Finds a query's columns, with their types as the catalog spells them. */
ingot_status postgres_describe(ingot_connection *connection, const char *query,
                               ingot_columns *columns);

/* Tells whether a table already has a key or an index like the one that a hook would add. */
ingot_status postgres_has_key(ingot_connection *connection, const ingot_key *key, bool *present);

/* Lists the functions and tables through which a statement may change a table without naming it. */
ingot_status postgres_list_indirect_writers(ingot_connection *connection,
                                            const ingot_relation *table, ingot_names *functions,
                                            ingot_names *tables);

/* The first lists other sessions' open transactions, which may yet commit rows behind a cursor. The
 * second returns a condition for the rows written since one of them began, or NULL. */
ingot_status postgres_list_transactions(ingot_connection *connection, ingot_value **open);
const char *postgres_written_since(ingot_scope *scope, const ingot_relation *table,
                                   const char *horizon);
