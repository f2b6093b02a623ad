/* Whether a table has the like of a key or an index that a hook would add. */
#pragma once

#include "wire/session.h"

ingot_status postgres_has_key(ingot_connection *connection, const ingot_key *key, bool *present);
