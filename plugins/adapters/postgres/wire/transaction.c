#include "wire/transaction.h"

#include "citus/session.h"
#include "readers/dumps.h"
#include "replication/watch.h"
#include "state/claim.h"
#include "wire/blocks.h"
#include "wire/error.h"
#include "wire/execute.h"
#include "wire/result.h"

#include <stdio.h>

/* Readers queue behind a wait for an exclusive lock, so most attempts are brief. Now and then one
 * is longer, to get past readers that are slow and never all gone. */
enum { BRIEF_WAIT_MS = 25, LONGER_WAIT_MS = 250, ATTEMPTS_PER_LONGER_WAIT = 5 };

void postgres_limit_lock_waits(ingot_connection *connection)
{
    const postgres_session *session = postgres_session_of(connection);
    const bool longer = (session->lock_failures + 1) % ATTEMPTS_PER_LONGER_WAIT == 0;
    const int64_t wanted = longer ? LONGER_WAIT_MS : BRIEF_WAIT_MS;
    /* Giving up before the server looks for deadlocks means that a reader is never its victim. */
    const int64_t safe = session->deadlock_timeout_ms / 3 + 1;
    citus_limit_lock_waits(connection);
    POSTGRES_ASK(connection, "SELECT set_config('lock_timeout', $1, true)",
                 ingot_sql(connection->scope, "%D", wanted < safe ? wanted : safe));
}

void postgres_start_short_lock_timeout(ingot_connection *connection)
{
    if (!postgres_session_of(connection)->short_lock_timeout) {
        postgres_limit_lock_waits(connection);
    }
}

void postgres_end_short_lock_timeout(ingot_connection *connection)
{
    if (!postgres_session_of(connection)->short_lock_timeout) {
        ingot_queue(connection, "SET LOCAL lock_timeout TO DEFAULT");
    }
}

ingot_status postgres_begin(ingot_connection *connection, uint32_t flags)
{
    postgres_session *session = postgres_session_of(connection);
    const bool snapshot = (flags & INGOT_SNAPSHOT) != 0;

    /* BEGIN adopts the statements before it in a pipeline, and then cannot choose a level. */
    if (snapshot || session->pooled || session->citus) {
        INGOT_TRY(ingot_flush(connection));
    }
    session->in_transaction = true;
    session->reloaded = 0;
    session->dump_risk = POSTGRES_BREAKS_NO_DUMP;
    session->delta_to_drop[0] = '\0';
    session->short_lock_timeout = (flags & INGOT_IMPATIENT) != 0;
    session->read_only = (flags & INGOT_READ_ONLY) != 0;

    POSTGRES_QUEUE(connection, "BEGIN ISOLATION LEVEL %s%s",
                   snapshot ? "REPEATABLE READ" : "READ COMMITTED",
                   session->read_only ? " READ ONLY" : "");
    ingot_statements opening = {0};
    postgres_add_opening(connection, &opening, false);
    for (size_t i = 0; i < opening.count; i++) {
        postgres_queue_own(connection, opening.items[i]->sql);
    }
    /* On Citus the commit record also decides the fate of the workers' transactions. */
    if ((flags & INGOT_TRANSIENT) != 0 && !session->citus) {
        ingot_queue(connection, "SET LOCAL synchronous_commit = off");
    }
    /* Every delta ends in such a transaction, which writes it or drops it. */
    if (session->short_lock_timeout) {
        citus_close_worker_connections(connection);
        postgres_limit_lock_waits(connection);
    }
    return INGOT_OK;
}

void postgres_note_delta(ingot_connection *connection, const ingot_relation *temporary)
{
    postgres_session *session = postgres_session_of(connection);
    (void)snprintf(session->newest_delta, sizeof session->newest_delta, "%s", temporary->name);
}

bool postgres_drop_at_commit(ingot_connection *connection, const ingot_relation *relation)
{
    postgres_session *session = postgres_session_of(connection);
    if (connection->depth != 1 || session->citus || session->delta_to_drop[0] != '\0' ||
        relation->schema != NULL || !ingot_equal(relation->name, session->newest_delta)) {
        return false;
    }
    memcpy(session->delta_to_drop, session->newest_delta, sizeof session->delta_to_drop);
    return true;
}

static void drop_delta(ingot_connection *connection, const char *name)
{
    ingot_queue_query(connection,
                      "SELECT set_config('synchronous_commit', 'off', true)\n"
                      "WHERE pg_current_xact_id_if_assigned() IS NULL",
                      NULL, INGOT_REUSED);
    POSTGRES_QUEUE(connection, "DROP TABLE IF EXISTS pg_temp.%I", name);
}

ingot_status postgres_commit(ingot_connection *connection)
{
    postgres_session *session = postgres_session_of(connection);
    if (!session->read_only) {
        postgres_confirm_claim(connection);
    }
    if (session->delta_to_drop[0] != '\0') {
        drop_delta(connection, session->delta_to_drop);
    }
    postgres_confirm_dumps_safe(connection);
    INGOT_TRY(ingot_execute(connection, "COMMIT"));
    session->in_transaction = false;
    if (session->short_lock_timeout && !session->read_only) {
        session->lock_failures = 0;
        session->standby_horizon = 0;
    }
    return INGOT_OK;
}

/* Sent past the host, which refuses statements after a cancel. A late cancel may hit this one. */
ingot_status postgres_rollback(ingot_connection *connection)
{
    postgres_session *session = postgres_session_of(connection);
    session->in_transaction = false;
    postgres_end_watch(session);
    while (PQtransactionStatus(session->link) != PQTRANS_IDLE) {
        PGresult *result = PQexec(session->link, "ROLLBACK");
        const bool broken = PQresultStatus(result) != PGRES_COMMAND_OK &&
                            !ingot_equal(PQresultErrorField(result, PG_DIAG_SQLSTATE), "57014");
        if (broken) {
            postgres_fail(connection, result, "ROLLBACK");
        }
        PQclear(result);
        if (broken) {
            return INGOT_LOST;
        }
    }
    return INGOT_OK;
}
