/* Rows in and out as Arrow streams. */
#ifndef DUCKDB_TRANSFER_H
#define DUCKDB_TRANSFER_H

#include "session.h"

ingot_status duckdb_export_rows(ingot_connection *connection, const char *query,
                                struct ArrowArrayStream *stream);
ingot_status duckdb_import_rows(ingot_connection *connection, ingot_staging *staging);

#endif
