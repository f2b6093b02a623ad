/*
 * A cache of the catalog, so that a model costs the same in a database of any size.
 *
 * No other process can change the database, and every statement passes through here. So the catalog
 * is read once, and an entry is valid until a DDL statement names its relation. A statement whose
 * effect is unclear invalidates every entry. The caller looks up whatever the cache lacks, so
 * invalidating too much costs only time.
 *
 * Threads: all sessions of a database share one cache, which has its own lock. Its entries never
 * change, and live until the database closes.
 */
#pragma once

#include "catalog/queries.h"

typedef struct duckdb_cache duckdb_cache;
typedef struct duckdb_cached duckdb_cached;

duckdb_cache *duckdb_new_cache(ingot_scope *parent);
void duckdb_close_cache(duckdb_cache *self);

/* Call it after each statement, to invalidate what that may have changed. */
void duckdb_note_statement(ingot_connection *connection, const char *sql);

/* `*entry` is NULL if the relation is unknown, and of kind INGOT_ABSENT if it is known to be. */
ingot_status duckdb_cache_get(ingot_connection *connection, const ingot_relation *named,
                              const duckdb_entry **entry);

/* Every view and every macro, as duckdb_read_stored_queries gives them, and perhaps macros that are
 * gone. The list is the caller's, and its items are not. */
ingot_status duckdb_cache_get_stored_queries(ingot_connection *connection, ingot_relations *stored);

/* Caches a relation as it will be once the queued statements have run. The entry has no `attached`.
 * Only this session sees it until duckdb_cache_commit. */
ingot_status duckdb_cache_put(ingot_connection *connection, const ingot_relation *relation);

/* Shows all sessions the entries that one of them added in a transaction that has committed. */
void duckdb_cache_commit(duckdb_cache *self, const duckdb_cached *latest);

/* Copies the fields that an inspection fills. */
void duckdb_copy_inspected(ingot_scope *scope, const ingot_relation *from, ingot_relation *to);
