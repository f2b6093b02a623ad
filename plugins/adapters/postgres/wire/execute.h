/* Sends statements: as many as can be in one pipeline, and a user's script on its own. */
#pragma once

#include "wire/session.h"

/* Flags of a statement, beside those of connection.h. */
enum {
    POSTGRES_BIND_ONLY = 1U << 30, /* it gives its columns, without being planned or run */
    POSTGRES_OWN = 1U << 29,       /* it holds no SQL of a user's, and reads no user's values */
    POSTGRES_PRINTS_EXACTLY = 1U << 28, /* it has been put inside a query of formats.c */
};

ingot_status postgres_execute(ingot_connection *connection, const ingot_statements *statements);

/* These run statements as they are, past the host. The first adds what a pooler or Citus needs
 * around them. */
ingot_status postgres_run_statements(ingot_connection *connection,
                                     const ingot_statements *statements);
ingot_status postgres_run_pipeline(ingot_connection *connection,
                                   const ingot_statements *statements);
ingot_status postgres_run_script(ingot_connection *connection, const ingot_statement *script);

/* Each takes a statement of the adapter's own. The first does nothing with NULL. */
void postgres_add_own(ingot_scope *scope, ingot_statements *statements, const char *sql);
void postgres_queue_own(ingot_connection *connection, const char *sql);
