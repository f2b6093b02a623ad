/* Rows in and out as Arrow streams, through COPY, a batch at a time. */
#pragma once

#include <ingot/adapter.h>

ingot_status postgres_export_rows(ingot_connection *connection, const char *query,
                                  struct ArrowArrayStream *stream);
ingot_status postgres_import_rows(ingot_connection *connection, ingot_staging *staging);
