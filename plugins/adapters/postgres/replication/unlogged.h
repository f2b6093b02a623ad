/*
 * Staging that no publication sees. Nothing can be left out of a publication of all tables or of a
 * schema, except a table that is not logged.
 *
 * A crash of the server empties such a table and says nothing. So each bears a mark, as the comment
 * on its row type, which tells since when the server has run without one.
 */
#pragma once

#include "wire/session.h"

/* clang-format off */

/* SQL for a text that changes with every crash and failover, which reset the server's counters. */
#define POSTGRES_LAST_CRASH \
    "concat(extract(epoch FROM (pg_catalog.pg_stat_get_archiver()).stats_reset))"

#define POSTGRES_MARK_OPENING "'ingot: unlogged since '"

/* SQL for the mark of the pg_class row `c`; NULL if it has none. */
#define POSTGRES_MARK(c) \
    "(SELECT description FROM pg_description\n" \
    " WHERE " c ".relpersistence = 'u' AND objoid = " c ".reltype\n" \
    "   AND classoid = 'pg_type'::regclass AND starts_with(description, " POSTGRES_MARK_OPENING "))"

/* SQL for whether `c` is a working table that has lost its rows. It may be NULL for no. */
#define POSTGRES_WAS_EMPTIED(c) \
    "(starts_with(" c ".relname, '_ingot_')\n" \
    " AND " POSTGRES_MARK(c) " <> " POSTGRES_MARK_OPENING " || " POSTGRES_LAST_CRASH ")"

/* clang-format on */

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
