/*
 * A thread's connections share one scope, though their engines may differ. So the scope switches to
 * an adapter's dialect while one of that adapter's operations runs.
 */
#pragma once

#include <ingot/adapter.h>

/* Returns a copy of the adapter whose operations make that switch. The copy must be the `engine` of
 * any connection that they are called on. */
const ingot_adapter *own_dialect_adapter(ingot_scope *scope, const ingot_adapter *adapter);

/* Switches the scope to this connection's dialect, for SQL that the host writes. Returns the
 * previous dialect, which the caller must restore. */
static inline const ingot_dialect *connection_use_dialect(const ingot_connection *connection)
{
    return ingot_use_dialect(connection->scope, connection->engine->sql_dialect);
}
