/* Refreshing a native materialized view in place. These are the adapter's operations. */
#pragma once

#include "wire/session.h"

ingot_status postgres_refresh_native_view(ingot_connection *connection, const ingot_relation *view);
ingot_status postgres_can_refresh_native_view(ingot_connection *connection,
                                              const ingot_relation *view, const char *query,
                                              bool *can);
