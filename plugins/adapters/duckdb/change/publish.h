/* Puts a staged table, or a query as a view, in a destination's place. */
#pragma once

#include "session/session.h"

ingot_status duckdb_publish(ingot_connection *connection, ingot_publication *publication);
ingot_status duckdb_foresee_method(ingot_connection *connection, const ingot_forecast *forecast,
                                   ingot_method *method);
