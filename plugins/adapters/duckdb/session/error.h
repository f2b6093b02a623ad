/* DuckDB's errors, which a session asks to have as JSON, as Ingot's. */
#pragma once

#include <ingot/toolkit.h>

/* Rewrites the driver's words on the scope, and returns the status that fits their cause. The
 * error gets the SQLSTATE that PostgreSQL would give. `statement` may be NULL. */
ingot_status duckdb_explain(ingot_scope *scope, const char *statement);

/* Failures that call for a step of their own. DuckDB has no codes for them, so error.c alone knows
 * the words that it uses. */
typedef enum duckdb_cause {
    DUCKDB_OLD_STORAGE_FORMAT,
    DUCKDB_CHECKPOINT_AFTER_COMMIT, /* the commit itself took effect */
    DUCKDB_NO_TRANSACTION,
    DUCKDB_INTERRUPTED,
} duckdb_cause;

bool duckdb_failed_for(const ingot_scope *scope, ingot_status status, duckdb_cause cause);

/* Whether a statement failed for its syntax or names. That leaves a transaction usable. */
bool duckdb_failed_to_bind(const ingot_scope *scope, ingot_status status);
