/* The SELECT that reads a source's files as the host has judged them. */
#pragma once

#include <ingot/toolkit.h>

/* Where a source's files are. */
typedef struct duckdb_files {
    const char *format;
    const char *root; /* what precedes the path that the source writes; it may be empty */
    const char *pattern;
    const char *endings; /* for a folder, a regular expression that its data files match */
} duckdb_files;

/* See `scan` in <ingot/files.h>. */
const char *duckdb_scan(ingot_scope *scope, const duckdb_files *files, const ingot_value *layout,
                        bool stored);

/* A condition on the expression `text`: that it is a value of the type, and loses nothing as one.
 */
const char *duckdb_text_survives(ingot_scope *scope, const char *text, const char *type);

/* A condition on the path `file`, which `pattern` matches: that it holds rows of the source. */
const char *duckdb_is_data_file(ingot_scope *scope, const duckdb_files *files, const char *file);

/* A query for one text that changes when a file does, or when another matches. */
const char *duckdb_files_version(ingot_scope *scope, const duckdb_files *files);

/* DuckDB takes every path for a pattern. This one, followed by `pattern`, matches only itself. */
const char *duckdb_pattern_under(ingot_scope *scope, const char *path, const char *pattern);
