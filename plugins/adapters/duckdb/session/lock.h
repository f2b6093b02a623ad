/* Opening a database file, which only one process may hold at a time. */
#pragma once

#include "session/session.h"

/* Waits for another run of Ingot until `lock_wait`, and only briefly for any other program, which
 * is more likely a person's shell than something about to end. */
ingot_status duckdb_open_file(ingot_connection *connection, duckdb_database *database);
