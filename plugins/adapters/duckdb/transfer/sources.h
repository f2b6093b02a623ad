/* CSV, Parquet and JSON files as sources. */
#pragma once

#include <ingot/files.h>

ingot_status duckdb_read_files(ingot_scope *scope, const char *path, const ingot_value *source,
                               const char **query);

extern const ingot_file_reader duckdb_file_reader;
