/* What the server knows about a query, and about the table that stores its rows. */
#pragma once

#include <ingot/capture.h>

ingot_status postgres_bind(ingot_connection *connection, const char *query, ingot_binding *binding);
ingot_status postgres_inspect_stored_view(ingot_connection *connection, const ingot_relation *view,
                                          const ingot_value *header, const char **obstacle,
                                          const char **epoch);
