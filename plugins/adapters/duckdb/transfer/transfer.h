/* Rows in and out as Arrow streams. */
#pragma once

#include "session/session.h"

ingot_status duckdb_export_rows(ingot_connection *connection, const char *query,
                                struct ArrowArrayStream *stream);
ingot_status duckdb_import_rows(ingot_connection *connection, ingot_staging *staging);
