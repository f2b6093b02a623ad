/* Reads a query with DuckDB's own parser. */
#pragma once

#include <ingot/connection.h>

ingot_status duckdb_parse(ingot_connection *connection, const char *query, ingot_value **tree);
