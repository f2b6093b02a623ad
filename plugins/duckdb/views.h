/*
 * The views that read a relation.
 *
 * DuckDB binds a view by name each time it is read, and records no dependency. So a view follows a
 * replaced table by itself, and nothing stops a change from breaking it: they are found by reading
 * their SQL, and bound before and after the change.
 */
#ifndef DUCKDB_VIEWS_H
#define DUCKDB_VIEWS_H

#include "session.h"

/* Each has its `query` set to the statement that made it. */
ingot_status duckdb_list_dependents(ingot_connection *connection, const ingot_relation *relation,
                                    ingot_relations *views);

/* Before a change: the dependent views that work. */
ingot_status duckdb_find_working_views(ingot_connection *connection, const ingot_relation *relation,
                                       ingot_relations *views);

/* After it: makes the replacements, and then fails for, or drops, those of `views` that broke. */
ingot_status duckdb_check_views(ingot_connection *connection, const ingot_relation *relation,
                                const ingot_relations *views, ingot_dependents *dependents);

/* Makes a view of the query in the place of `before`, which is inspected and is no table. */
ingot_status duckdb_define_view(ingot_connection *connection, const ingot_relation *before,
                                const char *query);

#endif
