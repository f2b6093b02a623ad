/*
 * Finding the views that read a relation.
 *
 * DuckDB records no dependency. Every view and macro that could lead to the relation is a suspect,
 * whatever the place of the name in its SQL, and the engine says which of them really do.
 */
#pragma once

#include "session/session.h"

/* Whether the SQL has the name anywhere, or computes the name of a table. */
bool duckdb_may_name(ingot_scope *scope, const char *sql, const char *name);

/* The suspects, each after one that leads to it. A view has the statement that made it as its
 * `query`, and its `columns`; one that does not bind is left out. A macro is of kind INGOT_QUERY.
 */
ingot_status duckdb_list_suspects(ingot_connection *connection, const ingot_relation *relation,
                                  ingot_relations *suspects);

ingot_status duckdb_list_dependents(ingot_connection *connection, const ingot_relation *relation,
                                    ingot_relations *views);
