/* Statements that change rows. */
#ifndef DUCKDB_WRITE_H
#define DUCKDB_WRITE_H

#include "session.h"

ingot_status duckdb_write(ingot_connection *connection, const ingot_dml *dml,
                          const ingot_rows **result);

#endif
