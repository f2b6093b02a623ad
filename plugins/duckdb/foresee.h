/* Whether a build will be refused for the sake of a view. */
#ifndef DUCKDB_FORESEE_H
#define DUCKDB_FORESEE_H

#include "session.h"

ingot_status duckdb_foresee(ingot_connection *connection, const ingot_forecast *forecast);

#endif
