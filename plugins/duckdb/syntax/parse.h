/* Reads a query with DuckDB's own parser. */
#ifndef DUCKDB_SYNTAX_PARSE_H
#define DUCKDB_SYNTAX_PARSE_H

#include <ingot/connection.h>

ingot_status duckdb_parse(ingot_connection *connection, const char *query, ingot_value **tree);

#endif
