/* Whether a table has the like of a key or an index that a hook would add. */
#ifndef DUCKDB_KEYS_H
#define DUCKDB_KEYS_H

#include "session.h"

ingot_status duckdb_has_key(ingot_connection *connection, const ingot_key *key, bool *present);

#endif
