/* Finds and loads DuckDB's own library, which Ingot neither links nor ships. */
#pragma once

#include "session/session.h"

#define DUCKDB_LIBRARY_OPTION                                                                      \
    INGOT_OPTION("library", INGOT_OPTION_TEXT, .help = "The path of libduckdb.so.")

/* `options` are the connection's. */
ingot_status duckdb_load_library(ingot_scope *scope, const ingot_settings *settings,
                                 const ingot_value *options, adbc_driver *driver);
