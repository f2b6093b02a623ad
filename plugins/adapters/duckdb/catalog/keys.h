/* Whether a table has the like of a key or an index that a hook would add. */
#pragma once

#include "session/session.h"

ingot_status duckdb_has_key(ingot_connection *connection, const ingot_key *key, bool *present);
