/* Whether a build will be refused for the sake of a view. */
#pragma once

#include "session/session.h"

ingot_status duckdb_foresee(ingot_connection *connection, const ingot_forecast *forecast);
