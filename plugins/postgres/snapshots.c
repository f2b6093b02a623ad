/*
 * The server does not say which isolation level a session uses, nor exactly what its snapshot sees,
 * so every transaction that holds one counts. Those that begin later are told apart by their
 * virtual identifiers, as CREATE INDEX CONCURRENTLY does.
 */
#include "snapshots.h"

#include "result.h"

enum { LONGEST_PAUSE_MS = 128 };

/* Ingot's own sessions lock a table before they depend on a snapshot of it. The server's workers
 * belong to no role. */
#define OLDER_SESSIONS                                                                             \
    "pg_stat_get_activity(NULL) AS a\n"                                                            \
    "WHERE age(a.backend_xmin) > age(xid(pg_snapshot_xmax(pg_current_snapshot())))\n"              \
    "  AND a.datid = (SELECT oid FROM pg_database WHERE datname = current_database())\n"           \
    "  AND a.pid <> pg_backend_pid() AND a.usesysid IS NOT NULL\n"                                 \
    "  AND a.application_name <> 'ingot' AND NOT starts_with(lower(a.application_name), "          \
    "'citus')\n"

enum { TRANSACTION, PROCESS };
static const char transactions_query[] =
    "SELECT l.virtualtransaction, l.pid FROM pg_locks AS l, " OLDER_SESSIONS
    "  AND l.pid = a.pid AND l.locktype = 'virtualxid' AND l.virtualxid = l.virtualtransaction\n"
    "  AND ($1::text IS NULL OR l.virtualtransaction = ANY (string_to_array($1, ' ')))";

const ingot_rows *postgres_queue_snapshot_check(ingot_connection *connection)
{
    return ingot_queue_query(connection, "SELECT FROM " OLDER_SESSIONS "LIMIT 1", NULL,
                             INGOT_REUSED);
}

static bool is_known_to_last(const postgres_session *session, const ingot_names *transactions)
{
    for (size_t i = 0; i < transactions->count; i++) {
        if (ingot_contains(&session->lasting_snapshots, transactions->items[i])) {
            return true;
        }
    }
    return false;
}

ingot_status postgres_outwait_snapshots(ingot_connection *connection, const char **process)
{
    postgres_session *session = postgres_session_of(connection);
    const char *awaited = NULL;

    for (int64_t pause_ms = 1;; pause_ms *= 2) {
        if (connection->depth > 0) {
            ingot_queue(connection, "SELECT pg_stat_clear_snapshot()");
        }
        const ingot_rows *rows = POSTGRES_ASK(connection, transactions_query, awaited);
        INGOT_TRY(ingot_flush(connection));
        const ingot_names transactions = postgres_first_column(connection->scope, rows);
        *process = rows->count == 0 ? NULL : ingot_cell(rows, 0, PROCESS);

        /* A backup that runs for an hour must not cost every model the whole wait. */
        if (rows->count == 0 || is_known_to_last(session, &transactions)) {
            return INGOT_OK;
        }
        if (pause_ms > LONGEST_PAUSE_MS) {
            INGOT_PUSH(session->scope, session->lasting_snapshots,
                       ingot_copy(session->scope, ingot_cell(rows, 0, TRANSACTION)));
            return INGOT_OK;
        }
        awaited = ingot_join(connection->scope, &transactions, " ");
        INGOT_TRY(ingot_pause(connection, pause_ms));
    }
}
