/*
 * Transaction blocks around statements that the host sends outside any.
 *
 * Behind a pooler, each transaction may meet a backend that knows nothing of the session. Citus
 * passes settings to its workers only within a block.
 */
#pragma once

#include "wire/session.h"

/* Adds what must follow each BEGIN. `lasting` is as for postgres_add_settings. */
void postgres_add_opening(ingot_connection *connection, ingot_statements *statements, bool lasting);

ingot_status postgres_run_pipeline_in_block(ingot_connection *connection,
                                            const ingot_statements *statements);

/* A script's BEGIN opens a block that lasts until another script ends it. */
ingot_status postgres_run_script_in_block(ingot_connection *connection,
                                          const ingot_statement *script);
