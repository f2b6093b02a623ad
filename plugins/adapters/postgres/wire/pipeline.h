/* Sends statements to the server exactly as they are, without going through the host's queue. */
#pragma once

#include "wire/session.h"

/* Sends all the statements in one round trip. */
ingot_status postgres_run_pipeline(ingot_connection *connection,
                                   const ingot_statements *statements);

/* Sends a text that may hold several statements. */
ingot_status postgres_run_script(ingot_connection *connection, const ingot_statement *script);

/* The adapter's `rollback`. It also ends a transaction that a user's script opened. */
ingot_status postgres_rollback(ingot_connection *connection);
