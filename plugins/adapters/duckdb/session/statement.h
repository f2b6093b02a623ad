/* Running statements, and the transactions around them. */
#pragma once

#include "session/rewrite.h"
#include "session/session.h"

ingot_status duckdb_execute(ingot_connection *connection, const ingot_statements *statements);
ingot_status duckdb_begin(ingot_connection *connection, uint32_t flags);
ingot_status duckdb_commit(ingot_connection *connection);
ingot_status duckdb_rollback(ingot_connection *connection);

/* Work on the session's link that can be cancelled and timed out. */
typedef struct duckdb_work {
    ingot_connection *connection;
    const char *statement; /* for an error */
    size_t offset;         /* of `text` in it */
    duckdb_rewriting text; /* to send */
} duckdb_work;

/* `work->text` becomes `sql` as it must be sent. Call duckdb_end_work even if this fails. */
ingot_status duckdb_start_work(duckdb_work *work, const char *sql, const ingot_names *parameters);
/* Takes the driver's status, and returns the adapter's, with the error rewritten for the user. */
ingot_status duckdb_end_work(duckdb_work *work, ingot_status status);

/* Runs a query that may not bind. If it does not, `*rows` is NULL and the transaction goes on. */
ingot_status duckdb_probe(ingot_connection *connection, const char *sql, const ingot_rows **rows);
