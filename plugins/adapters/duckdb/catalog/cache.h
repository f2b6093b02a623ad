/*
 * What a run remembers of the catalog, so that a model costs the same in a database of any size.
 *
 * No other process can change the database, and every statement passes through here. So the catalog
 * is surveyed once, and what is known of a relation holds until a statement that defines something
 * names it. A statement that cannot be read that simply makes everything unknown. Whatever is
 * unknown, the caller looks up, so forgetting costs only time.
 *
 * Threads: all sessions of a database share one memory, which locks itself. Its entries never
 * change, and live until the database closes.
 */
#pragma once

#include "catalog/queries.h"

typedef struct duckdb_memory duckdb_memory;
typedef struct duckdb_recollection duckdb_recollection;

duckdb_memory *duckdb_new_memory(ingot_scope *parent);
void duckdb_close_memory(duckdb_memory *self);

/* For each statement, once it has run. */
void duckdb_note_statement(ingot_connection *connection, const char *sql);

/* `*entry` is NULL if the relation is unknown, and of kind INGOT_ABSENT if it is known to be. */
ingot_status duckdb_recall(ingot_connection *connection, const ingot_relation *named,
                           const duckdb_entry **entry);

/* Every view and every macro, as duckdb_survey_queries gives them, and perhaps macros that are
 * gone. The list is the caller's, and its items are not. */
ingot_status duckdb_recall_stored_queries(ingot_connection *connection, ingot_relations *stored);

/* Keeps a relation as an inspection would find it once the queued statements have run. Its entry
 * has no `attached`, and is the session's own until duckdb_share. */
ingot_status duckdb_remember(ingot_connection *connection, const ingot_relation *relation);

/* Takes what a session remembered in a transaction that has committed. */
void duckdb_share(duckdb_memory *self, const duckdb_recollection *latest);

/* Copies what an inspection fills. */
void duckdb_copy_findings(ingot_scope *scope, const ingot_relation *from, ingot_relation *to);
