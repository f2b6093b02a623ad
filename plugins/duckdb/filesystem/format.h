/* The SQL with which DuckDB reads and writes a dataset's files. */
#ifndef FILESYSTEM_FORMAT_H
#define FILESYSTEM_FORMAT_H

#include "dataset.h"

/* A query for the rows of some of its files. Without `columns`, those of CSV are all text, and
 * DuckDB guesses those of JSON. */
const char *format_read(ingot_scope *scope, const dataset *self, const dataset_files *files);

/* A statement that writes the query's rows, which have its columns, as files under `folder`. */
const char *format_write(ingot_scope *scope, const dataset *self, const char *query,
                         const char *folder);

/* A query for the folders, each with a final slash, of the partitions that `source` has. */
const char *format_partitions(ingot_scope *scope, const dataset *self, const char *source);

#endif
