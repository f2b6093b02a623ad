/*
 * Keeping the views that read a relation whole while its columns change.
 *
 * DuckDB binds a view by name each time it is read. So a view follows a replaced table by itself,
 * and nothing stops a change from breaking it: they are bound before and after the change.
 */
#pragma once

#include "catalog/readers.h"

/* Call it after a change to `before`, with the `candidates` that were listed before the change. It
 * replaces the views in `dependents`. Then it fails for, or drops, the views that no longer bind or
 * no longer mean the same. */
ingot_status duckdb_check_views(ingot_connection *connection, const ingot_relation *before,
                                const ingot_relations *candidates, ingot_dependents *dependents);

/* Makes a view of the query in the place of `before`, which is inspected and is no table. */
ingot_status duckdb_define_view(ingot_connection *connection, const ingot_relation *before,
                                const char *query);
