/* Change capture by statement triggers, which needs no extension and no replication slot. */
#pragma once

#include <ingot/capture.h>

extern const ingot_capture postgres_capture;

/* These ask the server about a query, and about the table that stores its rows: see binding.c. */
ingot_status postgres_bind(ingot_connection *connection, const char *query, ingot_binding *binding);
ingot_status postgres_inspect_stored_view(ingot_connection *connection, const ingot_relation *view,
                                          const ingot_value *header, const char **obstacle,
                                          const char **epoch);
