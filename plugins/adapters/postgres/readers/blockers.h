/* Names the sessions whose locks keep Ingot from a relation, for an error message. */
#pragma once

#include "wire/session.h"

ingot_status postgres_find_blockers(ingot_connection *connection, const ingot_relation *relation,
                                    const char **blockers);
