/* The adapter's operations on a dataset's rows. Those on a working table are DuckDB's own. */
#pragma once

#include <ingot/adapter.h>

ingot_status filesystem_inspect(ingot_connection *connection, const ingot_relations *relations);
/* Creates a view over the current files of each dataset that the query names. */
ingot_status filesystem_mount_inputs(ingot_connection *connection, const char *query);
ingot_status filesystem_publish(ingot_connection *connection, ingot_publication *publication);
ingot_status filesystem_write(ingot_connection *connection, const ingot_dml *dml,
                              const ingot_rows **result);
ingot_status filesystem_alter(ingot_connection *connection, const ingot_alteration *alteration);
ingot_status filesystem_drop(ingot_connection *connection, const ingot_relation *relation);
