/* Ingot's records, and the workers' claims on destinations. */
#pragma once

#include "session/session.h"

ingot_status duckdb_open_state(ingot_connection *connection, bool create);
ingot_status duckdb_read_records(ingot_connection *connection, const char *kind,
                                 const ingot_relation *destination, ingot_records *records);
ingot_status duckdb_write_record(ingot_connection *connection, const ingot_record *record);
ingot_status duckdb_claim(ingot_connection *connection, ingot_claim *claim);
ingot_status duckdb_release(ingot_connection *connection);
ingot_status duckdb_find_blockers(ingot_connection *connection, const ingot_relation *relation,
                                  const char **blockers);
