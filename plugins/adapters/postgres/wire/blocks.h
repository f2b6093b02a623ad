/*
 * Wraps a transaction block around statements that the host sends outside a transaction.
 *
 * This is needed where settings apply only within a block. Behind a pooler, each transaction may
 * meet a backend that knows nothing of the session. A cluster passes settings to its workers only
 * within a block.
 */
#pragma once

#include "wire/session.h"

/* Adds what must follow each BEGIN. `lasting` is as for postgres_add_settings. */
void postgres_add_opening(ingot_connection *connection, ingot_statements *statements, bool lasting);

/* Sends the statements in as few pipelines as the scripts among them allow. If the session needs
 * blocks and the host has no transaction open, each pipeline and script gets one. */
ingot_status postgres_run_statements(ingot_connection *connection,
                                     const ingot_statements *statements);
