/* The server's errors, as Ingot's. */
#ifndef POSTGRES_ERROR_H
#define POSTGRES_ERROR_H

#include "session.h"

/* Records why `statement` failed on `connection->scope`, and returns the status that fits the
 * cause. `result` is NULL when libpq itself failed; it stays the caller's to clear. */
ingot_status postgres_fail(ingot_connection *connection, const PGresult *result,
                           const char *statement);

/* Whether the scope's error is the server's, with this SQLSTATE. */
bool postgres_failed_with(const ingot_scope *scope, const char *sqlstate);

#endif
