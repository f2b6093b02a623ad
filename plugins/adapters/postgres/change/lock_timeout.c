#include "change/lock_timeout.h"

#include "citus/session.h"
#include "wire/query.h"

/* Readers queue behind a wait for an exclusive lock, so most attempts are brief. Now and then one
 * is longer, to get past readers that are slow and never all gone. */
enum { BRIEF_WAIT_MS = 25, LONGER_WAIT_MS = 250, ATTEMPTS_PER_LONGER_WAIT = 5 };

void postgres_limit_lock_waits(ingot_connection *connection)
{
    const postgres_session *session = postgres_session_of(connection);
    const bool longer = (session->lock_failures + 1) % ATTEMPTS_PER_LONGER_WAIT == 0;
    const int64_t wanted = longer ? LONGER_WAIT_MS : BRIEF_WAIT_MS;
    /* Giving up before the server checks for deadlocks means that it never cancels a reader to end
     * one. */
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
