/* Sends statements: as many as can be in one pipeline, and a user's script on its own. */
#ifndef POSTGRES_EXECUTE_H
#define POSTGRES_EXECUTE_H

#include "session.h"

/* A flag of a statement, beside those of connection.h: it is only bound, and gives columns without
 * being planned or run. */
enum { POSTGRES_BIND_ONLY = 1U << 30 };

ingot_status postgres_execute(ingot_connection *connection, const ingot_statements *statements);

#endif
