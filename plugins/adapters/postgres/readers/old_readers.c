/*
 * The server does not say which isolation level a session uses, nor exactly what its snapshot sees,
 * so every transaction that holds one counts. Those that begin later are told apart by their
 * virtual identifiers, as CREATE INDEX CONCURRENTLY does.
 */
#include "readers/old_readers.h"

#include "readers/standbys.h"
#include "wire/error.h"
#include "wire/query.h"

enum { LONGEST_PAUSE_MS = 128, BETWEEN_DUMPS_MS = 1000 };

/* clang-format off */

/* Ingot's own sessions lock a table before they depend on a snapshot of it. The server's workers
 * belong to no role. */
#define IS_OLDER \
    "age(a.backend_xmin) > age(xid(pg_snapshot_xmax(pg_current_snapshot())))\n" \
    "  AND a.usesysid IS NOT NULL AND a.application_name NOT IN ('ingot', 'pg_dump')\n" \
    "  AND NOT starts_with(lower(a.application_name), 'citus')\n"

#define OLD_READERS(standby) \
    "FROM " POSTGRES_SESSIONS "\n" \
    "WHERE " POSTGRES_IS_HERE " AND (" POSTGRES_IS_DUMP " OR " IS_OLDER ")\n" \
    "   OR " standby

enum { PROCESS, IS_REMOTE, IS_DUMP, LISTED };
static const char old_readers_query[] =
    "SELECT a.pid, a.datid IS NULL, " POSTGRES_IS_DUMP ",\n"
    "       CASE WHEN " POSTGRES_IS_DUMP " THEN " POSTGRES_DUMP_TRANSACTION " END\n"
    OLD_READERS(POSTGRES_IS_STANDBY);

#define NOBODY(standby) \
    "SELECT " POSTGRES_ASSERT("count(*) = 0", POSTGRES_CHANGED) "\n" OLD_READERS(standby)

enum { TRANSACTION, HOLDER };
static const char transactions_query[] =
    "SELECT l.virtualtransaction, l.pid FROM pg_locks AS l, " POSTGRES_SESSIONS "\n"
    "WHERE " POSTGRES_IS_HERE " AND " IS_OLDER
    "  AND l.pid = a.pid AND l.locktype = 'virtualxid' AND l.virtualxid = l.virtualtransaction\n"
    "  AND ($1::text IS NULL OR l.virtualtransaction = ANY (string_to_array($1, ' ')))";

/* clang-format on */

bool postgres_expects_dump(const postgres_session *session)
{
    return session->dump_seen_ms != 0 &&
           postgres_now_ms() - session->dump_seen_ms < BETWEEN_DUMPS_MS;
}

const ingot_rows *postgres_queue_old_readers(ingot_connection *connection)
{
    return postgres_ask(connection, old_readers_query, NULL, 0);
}

postgres_old_readers postgres_read_old_readers(ingot_connection *connection, const ingot_rows *rows)
{
    postgres_session *session = postgres_session_of(connection);
    postgres_old_readers found = {0};
    for (size_t row = 0; row < rows->count; row++) {
        const char *process = ingot_cell(rows, row, PROCESS);
        if (postgres_boolean(rows, row, IS_REMOTE)) {
            found.standby = connection->settings->standby_readers ? process : NULL;
        } else if (postgres_boolean(rows, row, IS_DUMP)) {
            found.dump = process;
        } else {
            found.older = process;
        }
        if (ingot_cell(rows, row, LISTED) != NULL) {
            INGOT_PUSH(connection->scope, found.listed, ingot_cell(rows, row, LISTED));
        }
    }
    session->saw_dump = found.dump != NULL;
    if (session->saw_dump) {
        session->dump_seen_ms = postgres_now_ms();
    }
    found.dump_is_due = !session->saw_dump && postgres_expects_dump(session);
    session->saw_old_readers = found.dump != NULL || found.standby != NULL || found.older != NULL;
    return found;
}

ingot_status postgres_fetch_old_readers(ingot_connection *connection, postgres_old_readers *readers)
{
    const ingot_rows *rows = postgres_queue_old_readers(connection);
    INGOT_TRY(ingot_flush(connection));
    *readers = postgres_read_old_readers(connection, rows);
    return INGOT_OK;
}

void postgres_confirm_no_old_readers(ingot_connection *connection)
{
    postgres_ask(connection,
                 connection->settings->standby_readers ? NOBODY(POSTGRES_IS_STANDBY)
                                                       : NOBODY("false"),
                 NULL, 0);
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

ingot_status postgres_wait_for_snapshots(ingot_connection *connection, const char **process)
{
    postgres_session *session = postgres_session_of(connection);
    const char *awaited = NULL;

    for (int64_t pause_ms = 1;; pause_ms *= 2) {
        const ingot_rows *rows = POSTGRES_ASK(connection, transactions_query, awaited);
        INGOT_TRY(ingot_flush(connection));
        const ingot_names transactions = postgres_first_column(connection->scope, rows);
        *process = rows->count == 0 ? NULL : ingot_cell(rows, 0, HOLDER);

        /* A report that runs for an hour must not cost every model the whole wait. */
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

ingot_status postgres_require_no_old_snapshots(ingot_connection *connection)
{
    const char *process = NULL;
    INGOT_TRY(postgres_wait_for_snapshots(connection, &process));
    if (process == NULL) {
        return postgres_await_standbys(connection);
    }
    ingot_fail(connection->scope, "lock_timeout",
               "process %s has an older snapshot, in which the change would lose rows or values",
               process);
    return INGOT_RETRY;
}
