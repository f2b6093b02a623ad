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
 * Writes each parameter as a literal, which DuckDB converts to the type that its place asks for,
 * in statements that take no parameters too. Where a schema has the name of its database, which is
 * then `namesake`, DuckDB refuses schema.table as ambiguous, so the database is put before it.
 */
duckdb_rewriting duckdb_rewrite(ingot_scope *scope, const char *sql, const ingot_names *parameters,
                                const char *namesake);

size_t duckdb_original_offset(const duckdb_rewriting *rewriting, size_t offset);
