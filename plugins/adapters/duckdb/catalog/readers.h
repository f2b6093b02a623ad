/*
 * Finding the views that read a relation.
 *
 * DuckDB records no dependencies. So every view and macro whose SQL has the relation's name, or the
 * name of another such view or macro, is a candidate. The engine then shows which of them really
 * read it.
 */
#pragma once

#include "session/session.h"

/* Whether the SQL has the name anywhere, or computes the name of a table. */
bool duckdb_may_name(ingot_scope *scope, const char *sql, const char *name);

/* Lists the candidates, each after the one through which it was found. A view has its `columns`,
 * and its CREATE statement as its `query`. A view that does not bind is left out. A macro is of
 * kind INGOT_QUERY. */
ingot_status duckdb_list_candidates(ingot_connection *connection, const ingot_relation *relation,
                                    ingot_relations *candidates);

ingot_status duckdb_list_dependents(ingot_connection *connection, const ingot_relation *relation,
                                    ingot_relations *views);
