/* Statements that change rows. */
#pragma once

#include "session/session.h"

ingot_status duckdb_write(ingot_connection *connection, const ingot_dml *dml,
                          const ingot_rows **result);

/* Call it before deleting rows. DuckDB loads a table's indexes at its first INSERT, and a key that
 * was deleted before that cannot be inserted again in the same transaction. */
void duckdb_load_indexes(ingot_connection *connection, const ingot_relation *table);

/* DuckDB passes over the update of an interval to an equal one, as of 30 days to a month. Ahead of
 * such an update, this makes them unequal, in rows that match by `key`, a list in brackets. */
void duckdb_shift_intervals(ingot_connection *connection, const ingot_relation *target,
                            const ingot_relation *source, const char *key,
                            const ingot_column *column);
