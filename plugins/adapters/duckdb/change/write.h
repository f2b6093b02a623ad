/* Statements that change rows. */
#pragma once

#include "session/session.h"

ingot_status duckdb_write(ingot_connection *connection, const ingot_dml *dml,
                          const ingot_rows **result);

/* Call it before deleting rows. DuckDB loads a table's indexes at its first INSERT, and a key that
 * was deleted before that cannot be inserted again in the same transaction. */
void duckdb_load_indexes(ingot_connection *connection, const ingot_relation *table);

/* DuckDB skips the update of an interval to an equal one, such as from 30 days to 1 month. Call
 * this before such an update, to make them unequal in the rows that match by `key`. That is a list
 * in brackets. */
void duckdb_shift_intervals(ingot_connection *connection, const ingot_relation *target,
                            const ingot_relation *source, const char *key,
                            const ingot_column *column);
