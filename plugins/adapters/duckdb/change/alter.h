/* Changing a relation in place: its columns, indexes, comments and name. */
#pragma once

#include "session/session.h"

ingot_status duckdb_alter(ingot_connection *connection, const ingot_alteration *alteration);
ingot_status duckdb_fit(ingot_connection *connection, const ingot_relation *relation,
                        const ingot_fittings *changes);
ingot_status duckdb_rename(ingot_connection *connection, const ingot_relation *relation,
                           const ingot_relation *to);
ingot_status duckdb_drop(ingot_connection *connection, const ingot_relation *relation);
ingot_status duckdb_define_function(ingot_connection *connection, const ingot_function *function);

/* What to select from rows with `columns`, to get them as the alteration leaves them. */
const char *duckdb_altered_columns(ingot_scope *scope, const ingot_columns *columns,
                                   const ingot_alteration *alteration);
