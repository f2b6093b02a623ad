/* The server's errors, as Ingot's. */
#pragma once

#include "wire/session.h"

/*
 * SQL that raises an error unless `condition` holds, so that a check can travel in the middle of a
 * pipeline. It casts one of the words below to a number, and postgres_fail knows them again. The
 * condition must not be constant, or the planner evaluates the cast.
 */
#define POSTGRES_ASSERT(condition, word)                                                           \
    "CAST(CASE WHEN " condition " THEN NULL ELSE '" word "' END AS integer)"
#define POSTGRES_CHANGED "ingot: changed meanwhile"
#define POSTGRES_REPOINTING_FAILED "ingot: view resists"
#define POSTGRES_DUMP_RUNS "ingot: dump runs"
#define POSTGRES_CLAIM_LOST "ingot: claim lost"
#define POSTGRES_CLAIM_RELEASED "ingot: claim released"

/* Records why `statement` failed on `connection->scope`, and returns the status that fits the
 * cause. `result` is NULL when libpq itself failed; it stays the caller's to clear. */
ingot_status postgres_fail(ingot_connection *connection, const PGresult *result,
                           const char *statement);

/* Fails with INGOT_RETRY, since the change must wait for pg_dump to end. */
ingot_status postgres_wait_for_dump(ingot_connection *connection);

/* Whether the scope's error is the server's, with a SQLSTATE that starts so. */
bool postgres_failed_with(const ingot_scope *scope, const char *sqlstate);

/* libpq's last message, on one line and without secrets. */
const char *postgres_link_message(ingot_scope *scope, const PGconn *link);
