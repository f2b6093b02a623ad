/* Running SQL on one of DuckDB's own connections, called a link, and reading its rows as text. */
#pragma once

#include "session/session.h"

/* Leaves the driver's error as it is. `rows` may be NULL. `*changed_rows` is set if the statement
 * wrote any, and is otherwise left alone. */
ingot_status duckdb_run_on_link(ingot_scope *scope, adbc_connection *link, const char *sql,
                                ingot_rows *rows, bool *changed_rows);

/* Runs SQL past the host's queue and log, as is needed to set a link up. `rows` may be NULL. */
ingot_status duckdb_run_direct(ingot_scope *scope, adbc_connection *link, const char *sql,
                               ingot_rows *rows);

/* Likewise on a second link, which has neither the session's transaction nor its settings. */
ingot_status duckdb_run_aside(ingot_connection *connection, const char *sql, ingot_rows *rows);
