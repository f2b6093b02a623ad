/*
 * Finds the sessions that a plain swap would harm: older snapshots, standbys and pg_dump. A role
 * needs no special rights to see them.
 *
 * A transaction under REPEATABLE READ finds a table by the present catalog but reads its rows by an
 * old snapshot, so it sees a table that was filled since as empty. A standby may have such
 * transactions, and does not show them. For pg_dump, see dumps.h.
 */
#pragma once

#include "wire/session.h"

/* A process of each kind, or NULL. */
typedef struct postgres_old_readers {
    const char *dump;
    const char *standby;
    const char *older;  /* it may not see all that is committed now */
    bool dump_is_due;   /* one has only just ended */
    ingot_names listed; /* the transactions of the dumps that have listed their tables */
} postgres_old_readers;

/* The first queues the search, and the second reads its rows after a flush. The third does both.
 * The session remembers whether anyone was found. */
const ingot_rows *postgres_queue_old_readers(ingot_connection *connection);
postgres_old_readers postgres_read_old_readers(ingot_connection *connection,
                                               const ingot_rows *rows);

ingot_status postgres_fetch_old_readers(ingot_connection *connection,
                                        postgres_old_readers *readers);

/* Whether a dump ended only a moment ago. Scripts often run several in a row, and no search can
 * find one that begins during a commit. So for that moment, tables are dropped only if they must
 * be. */
bool postgres_expects_dump(const postgres_session *session);

/* Queues a statement that fails with INGOT_RETRY if there is any such session. */
void postgres_confirm_no_old_readers(ingot_connection *connection);

/* Waits briefly for the older snapshots to end. `process` is one that remains, or NULL. */
ingot_status postgres_wait_for_snapshots(ingot_connection *connection, const char **process);

/* Fails with INGOT_RETRY while an older snapshot lasts. It is for a change that cannot be hidden
 * from such a snapshot. */
ingot_status postgres_require_no_old_snapshots(ingot_connection *connection);

/* SQL for the server's sessions, as `a`. The server caches this list for the rest of a transaction.
 * The argument, which is always NULL, clears that cache first. */
#define POSTGRES_SESSIONS                                                                          \
    "pg_stat_get_activity(nullif(length(pg_stat_clear_snapshot()::text), 0)) AS a"

#define POSTGRES_IS_HERE                                                                           \
    "a.datid = (SELECT oid FROM pg_database WHERE datname = current_database())\n"                 \
    "  AND a.pid <> pg_backend_pid()"

/* Logical replication is connected to a database, and the programs named here only store the
 * log. */
#define POSTGRES_IS_STANDBY                                                                        \
    "a.datid IS NULL AND a.pid IN (SELECT pid FROM pg_stat_get_wal_senders())\n"                   \
    "  AND a.application_name NOT IN ('pg_basebackup', 'pg_receivewal', 'barman_receive_wal',\n"   \
    "                                 'barman_streaming_backup')\n"

#define POSTGRES_IS_DUMP "a.application_name = 'pg_dump'"

/* SQL for a dump's transaction once it has listed the tables, and NULL until then. Objects from
 * 16384 on are not the server's own. */
#define POSTGRES_DUMP_TRANSACTION                                                                  \
    "(SELECT virtualtransaction FROM pg_lock_status() AS l\n"                                      \
    " WHERE l.pid = a.pid AND l.relation >= 16384 LIMIT 1)"
