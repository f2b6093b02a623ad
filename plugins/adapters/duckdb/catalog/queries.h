/*
 * Reading DuckDB's catalog. Its functions list every object before any filter applies, so asking
 * about one relation costs as much as asking about all. cache.h saves asking.
 */
#pragma once

#include <ingot/connection.h>

/* The columns or expressions of an index or a constraint. */
typedef struct duckdb_key {
    const char *sql;   /* in brackets */
    ingot_names names; /* the columns; for expressions, also every other word in them */
} duckdb_key;

typedef struct duckdb_index {
    const char *name;
    duckdb_key key;
    bool unique;
    bool primary;
    bool is_constraint; /* written in the table's definition */
} duckdb_index;

/* A view has none. */
typedef struct duckdb_attachments {
    INGOT_LIST(duckdb_index) indexes;
    ingot_names constraints;   /* foreign keys, in or out, described for a message */
    duckdb_key referenced_key; /* what a foreign key points at; its `sql` is NULL if none does */
    const char *definition;    /* CREATE TABLE */
} duckdb_attachments;

typedef struct duckdb_entry {
    /* A view's `query` is the statement that made it. Its columns are those that it had when it was
     * last bound, so only their comments can be trusted. */
    ingot_relation *relation;
    duckdb_attachments attached;
} duckdb_entry;

typedef INGOT_LIST(const duckdb_entry *) duckdb_entries;

static inline duckdb_entry *duckdb_absent_entry(ingot_scope *scope, const ingot_relation *named)
{
    duckdb_entry *entry = INGOT_NEW(scope, duckdb_entry);
    entry->relation = ingot_new_relation(scope, named->schema, named->name);
    return entry;
}

/* The relations of the database, allocated in `scope`. With `only`, at most the one of that name,
 * which may be temporary. */
ingot_status duckdb_read_catalog(ingot_connection *connection, ingot_scope *scope,
                                 const ingot_relation *only, duckdb_entries *entries);

/* The database's views, or its macros as relations of kind INGOT_QUERY, are added to `found`. Each
 * has a statement that makes it as its `query`. Listing macros takes DuckDB long. */
ingot_status duckdb_read_stored_queries(ingot_connection *connection, ingot_scope *scope,
                                        int32_t kind, ingot_relations *found);
