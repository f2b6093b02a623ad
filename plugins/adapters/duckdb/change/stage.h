/* Creating working relations. DuckDB has no roles, so there is no access to restrict. */
#pragma once

#include "session/session.h"

ingot_status duckdb_stage(ingot_connection *connection, ingot_staging *staging,
                          const ingot_rows **result);

/* Renames a table that is yet to be created, so that it ends with the session. */
void duckdb_make_temporary(ingot_scope *scope, ingot_relation *relation);

/* Queues the table's creation from the query, under the names and types of `columns`, if any. */
const ingot_rows *duckdb_create_table(ingot_connection *connection, const ingot_relation *table,
                                      const char *query, const ingot_columns *columns);

/* Call it once the table has been created from the query. */
ingot_status duckdb_finish_staging(ingot_connection *connection, const ingot_relation *table,
                                   const char *query);
