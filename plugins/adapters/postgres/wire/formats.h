/*
 * How values are printed.
 *
 * DateStyle, IntervalStyle, extra_float_digits and bytea_output stay as the database has them,
 * because they also decide what a user's query gives when it turns a value into text. Results must
 * still reach the host in the forms of connection.h, and without a loss. So there are two steps:
 *
 *   1. If the formats are unusual, a query is run to its end under them, and its rows are then
 *      printed under Ingot's. Definitions are read from the catalog under Ingot's too.
 *   2. Cells that are left in another form go back to the server, to be printed again. With the
 *      usual formats, only intervals do.
 */
#pragma once

#include "wire/session.h"

/* SQL for whether the session prints any type but interval in a form that Ingot does not read. */
#define POSTGRES_HAS_UNUSUAL_FORMATS                                                               \
    "(NOT starts_with(current_setting('DateStyle'), 'ISO')\n"                                      \
    " OR current_setting('extra_float_digits')::integer < 1\n"                                     \
    " OR current_setting('bytea_output') <> 'hex')"

/* The statement that switches to Ingot's formats until the transaction ends. */
extern const char postgres_use_own_formats[];

bool postgres_has_unusual_formats(const postgres_session *session);

/* Adds the statement to `statements`, wrapped if need be so that its rows come in Ingot's
 * formats. */
void postgres_add_exactly(ingot_connection *connection, ingot_statements *statements,
                          const ingot_statement *statement);

/* These wrap a query that is sent by COPY, inside a transaction. The first returns it in a form
 * that switches to Ingot's formats once its rows are computed. The second queues the switch
 * back. */
const char *postgres_start_own_formats(ingot_connection *connection, const char *query);
void postgres_end_own_formats(ingot_connection *connection);

/* Rewrites the cells that a statement has left in another form than Ingot's. */
ingot_status postgres_reprint(ingot_connection *connection, const ingot_statement *statement);
