/*
 * Views that take a relation's columns by their position.
 *
 * DuckDB expands `*` each time a view is read. In `FROM t AS renamed (a, b)`, a view's own list of
 * names, `#2`, `ORDER BY 2` and a UNION, other columns may then stand where the old ones did, and
 * the view binds and gives wrong rows. DuckDB's own parse of the view is searched for those.
 */
#pragma once

#include "session/session.h"

/* Which columns of each relation have moved. */
typedef struct duckdb_moves duckdb_moves;

duckdb_moves *duckdb_new_moves(ingot_scope *scope);
void duckdb_note_move(duckdb_moves *self, const char *name, const ingot_columns *before,
                      const ingot_columns *after);

/* Whether a view or a macro from duckdb_list_candidates depends on a position that has changed. Ask
 * about a macro before the views that call it. */
ingot_status duckdb_uses_moved_column(ingot_connection *connection, duckdb_moves *self,
                                      const ingot_relation *candidate, bool *counts);
