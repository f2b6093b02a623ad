/* A statement as DuckDB is given it, and the way back from a position in that to the original. */
#pragma once

#include <ingot/toolkit.h>

#define DUCKDB_QUERY_VERBS "select with from values table ( describe show summarize pivot unpivot"

/* The statements of a text, without their semicolons. Empty ones are left out. */
typedef INGOT_LIST(ingot_token) duckdb_pieces;
duckdb_pieces duckdb_split(ingot_scope *scope, const char *sql);

typedef struct duckdb_edit {
    size_t start; /* in the rewritten text */
    size_t inserted;
    size_t removed;
} duckdb_edit;

typedef struct duckdb_rewriting {
    const char *sql;
    INGOT_LIST(duckdb_edit) edits;
} duckdb_rewriting;

/*
 * Writes each parameter as a literal. DuckDB converts that to the type that its place asks for,
 * even in a statement that takes no parameters.
 *
 * If a schema has the name of its database, DuckDB refuses schema.table as ambiguous. Pass that
 * name as `shared_name`, and the database is put before each such schema.
 */
duckdb_rewriting duckdb_rewrite(ingot_scope *scope, const char *sql, const ingot_names *parameters,
                                const char *shared_name);

size_t duckdb_original_offset(const duckdb_rewriting *rewriting, size_t offset);
