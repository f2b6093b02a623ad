/* The operations that both adapters have, since each runs its statements in DuckDB. */
#pragma once

#include "catalog/catalog.h"
#include "catalog/types.h"
#include "change/alter.h"
#include "change/stage.h"
#include "change/views.h"
#include "session/statement.h"
#include "state.h"
#include "transfer/transfer.h"

#define DUCKDB_COMMON_OPERATIONS                                                                   \
    .dialect = "duckdb", .name_limit = 255, .cancel = duckdb_cancel, .execute = duckdb_execute,    \
    .find_blockers = duckdb_find_blockers, .resolve = duckdb_resolve,                              \
    .list_dependents = duckdb_list_dependents, .widen = duckdb_widen,                              \
    .match_nulls = duckdb_match_nulls, .ensure_schema = duckdb_ensure_schema,                      \
    .stage = duckdb_stage, .rename = duckdb_rename, .define_function = duckdb_define_function,     \
    .import_rows = duckdb_import_rows, .distinguish = duckdb_distinguish
