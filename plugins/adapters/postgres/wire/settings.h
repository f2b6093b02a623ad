/*
 * A session's settings: the few that Ingot gives it, and those that users' statements change.
 *
 * What a user's statement sets lasts until its model ends. On a direct connection it is reset then.
 * A pooler lends each transaction another backend, so there it is read back, taken off the backend
 * before the commit, and set again for each of the model's later transactions.
 */
#pragma once

#include "wire/session.h"

/* Returns the statement that applies Ingot's settings. `local` is an SQL condition for whether they
 * end with the transaction. */
const char *postgres_settings_query(ingot_scope *scope, const ingot_connection *connection,
                                    const char *local);

/* Behind a pooler, reads the settings that its backends start with, so that each can be
 * restored. */
ingot_status postgres_learn_pool_settings(ingot_connection *connection);

/* Notes what a statement that is about to run may change. */
void postgres_note_statement(postgres_session *session, const ingot_statement *statement);

/* Behind a pooler, the first adds the statements that apply the settings to a new transaction. With
 * `lasting`, the settings outlive the transaction, and must be cleaned up after it. The second adds
 * those that take a user's settings and temporary tables off the backend before a commit. */
void postgres_add_settings(ingot_connection *connection, ingot_statements *statements,
                           bool lasting);
void postgres_add_clean_up(ingot_connection *connection, ingot_statements *statements);
/* The part of the clean-up that makes every setting end with the transaction. */
void postgres_add_unsetting(ingot_connection *connection, ingot_statements *statements);

/* Adds the check of a lease, if one is held. It runs as Ingot's own role, whatever a hook set. */
void postgres_add_lease_check(ingot_connection *connection, ingot_statements *statements);

/* Behind a pooler, the first returns a statement that reads what `script` has set. The second keeps
 * its rows for the model's later transactions. */
const ingot_statement *postgres_read_settings(ingot_connection *connection, const char *script);
ingot_status postgres_keep_settings(ingot_connection *connection, const ingot_rows *rows);

/* Resets everything that the model's statements have set. */
ingot_status postgres_reset_settings(ingot_connection *connection);

/* How often each end probes a silent TCP connection. Linux gives up after nine probes. */
#define POSTGRES_KEEPALIVE_SECONDS "15"
