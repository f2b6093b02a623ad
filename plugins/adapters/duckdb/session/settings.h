/*
 * Keeping a model's SET statements from every other model.
 *
 * Most of DuckDB's settings are global unless a statement says SESSION, so each statement is made
 * to say it, and the host ends that session with the model. A few, such as `threads`, are only
 * global. A session that has set one runs each of its statements alone, and the setting holds for
 * that long.
 */
#pragma once

#include "session/session.h"

/* The SET that gives a session the project's time zone. */
const char *duckdb_time_zone_statement(const ingot_connection *connection);

/* If `*sql` changes a setting, it becomes what is to be sent in its place. */
ingot_status duckdb_confine_setting(ingot_connection *connection, const char **sql);

/* These two go around a statement. The second does nothing unless the first has taken a turn, and
 * may be called from any thread. */
ingot_status duckdb_take_turn(ingot_connection *connection);
void duckdb_end_turn(ingot_connection *connection);

/* Before a statement of Ingot's own, whose names must mean the connection's database. */
ingot_status duckdb_return_to_database(ingot_connection *connection);
/* Fails after such a return, since the names in a model's query were meant for the other. */
ingot_status duckdb_require_no_return(ingot_connection *connection);
