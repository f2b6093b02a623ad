/* Sends statements: as many as can be in one pipeline, and a user's script on its own. */
#ifndef POSTGRES_EXECUTE_H
#define POSTGRES_EXECUTE_H

#include "session.h"

ingot_status postgres_execute(ingot_connection *connection, const ingot_statements *statements);

#endif
