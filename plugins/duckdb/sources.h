/* CSV, Parquet and JSON files as sources. */
#ifndef DUCKDB_SOURCES_H
#define DUCKDB_SOURCES_H

#include <ingot/toolkit.h>

ingot_status duckdb_read_files(ingot_scope *scope, const char *path, const ingot_value *source,
                               const char **query);

/* DuckDB takes every path for a pattern. This one, followed by `pattern`, matches only itself. */
const char *duckdb_pattern_under(ingot_scope *scope, const char *path, const char *pattern);

#endif
