/* Begins and commits the outermost transaction. A commit first checks the claim, and the dumps. */
#include "change/lock_timeout.h"
#include "citus/limits.h"
#include "citus/session.h"
#include "connection/connection.h"
#include "readers/dumps.h"
#include "state/claim.h"
#include "wire/blocks.h"
#include "wire/query.h"

ingot_status postgres_begin(ingot_connection *connection, uint32_t flags)
{
    postgres_session *session = postgres_session_of(connection);
    const bool snapshot = (flags & INGOT_SNAPSHOT) != 0;

    /* BEGIN would take in the earlier statements of its pipeline, and could then not set an
     * isolation level. */
    if (snapshot || session->needs_blocks) {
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
    if ((flags & INGOT_TRANSIENT) != 0 && !citus_may_write_on_workers(connection)) {
        ingot_queue(connection, "SET LOCAL synchronous_commit = off");
    }
    /* A delta is always written or dropped in a transaction of this kind, so the connections that
     * were kept for it can close here. */
    if (session->short_lock_timeout) {
        citus_close_worker_connections(connection);
        postgres_limit_lock_waits(connection);
    }
    return INGOT_OK;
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
