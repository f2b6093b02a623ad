/* Predicts whether a build will be refused because it would break a view. */
#pragma once

#include "session/session.h"

ingot_status duckdb_foresee(ingot_connection *connection, const ingot_forecast *forecast);
