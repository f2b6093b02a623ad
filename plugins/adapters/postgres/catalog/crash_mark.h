/* SQL that tells whether a crash has emptied an unlogged working table. replication/unlogged.h says
 * why such tables exist, and puts the mark on them. */
#pragma once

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
