/*
 * Staging that no publication sees. Nothing can be left out of a publication of all tables or of a
 * schema, except a table that is not logged.
 *
 * A crash of the server empties such a table and says nothing. So each bears a mark, as the comment
 * on its row type, which tells since when the server has run without one.
 */
#pragma once

#include "wire/session.h"

/* Whether the table is to be unlogged only because a publication would otherwise cover it. */
bool postgres_hides_staging(const ingot_connection *connection, const ingot_staging *staging,
                            bool on_workers);
void postgres_mark_hidden(ingot_connection *connection, const ingot_relation *staged);

/* Whether the staged table bears the mark. Fails if it has lost its rows. */
ingot_status postgres_is_hidden(ingot_connection *connection, const ingot_relation *staged,
                                bool *hidden);

/* A statement that makes the table logged, and sends all its rows to subscribers in the place of
 * any that they have under its name. The table must be locked. */
const char *postgres_reveal_statement(ingot_scope *scope, const ingot_relation *table);
