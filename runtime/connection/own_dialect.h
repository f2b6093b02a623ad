/*
 * A thread's connections share one scope, though their engines may differ. So the scope follows an
 * adapter's dialect for as long as one of that adapter's operations runs.
 */
#pragma once

#include <ingot/adapter.h>

/* A copy of the adapter whose operations do that. It must be their connection's `engine`. */
const ingot_adapter *own_dialect_adapter(ingot_scope *scope, const ingot_adapter *adapter);

/* For SQL that the host writes for this connection. Returns the dialect to put back. */
static inline const ingot_dialect *connection_use_dialect(const ingot_connection *connection)
{
    return ingot_use_dialect(connection->scope, connection->engine->sql_dialect);
}
