/* The SQL with which DuckDB reads and writes a dataset's files. */
#pragma once

#include "filesystem/dataset.h"

/* A query for the rows of some of its files. Without `columns`, those of CSV are all text, and
 * DuckDB guesses those of JSON. */
const char *format_read(ingot_scope *scope, const dataset *self, const dataset_files *files);

/* A statement that writes the query's rows, which have its columns, as files under `folder`. */
const char *format_write(ingot_scope *scope, const dataset *self, const char *query,
                         const char *folder);

/* A query for the folders, each with a final slash, of the partitions that `source` has. */
const char *format_partitions(ingot_scope *scope, const dataset *self, const char *source);

/* A query for the name and type of each key in another program's JSON files: text for strings, and
 * otherwise JSON, so that no value is guessed at. */
const char *format_json_columns(ingot_scope *scope, const dataset_files *files);

/* A condition on such a column, or one of a CSV file: that its value loses nothing as `type`. */
const char *format_survives(ingot_scope *scope, const ingot_column *column, const char *type);
