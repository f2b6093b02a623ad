/* With citus_settings, Citus repeats each SET LOCAL on the workers. It never repeats a
 * set_config. */
#include "citus/session.h"

#include "wire/error.h"
#include "wire/query.h"

/* Citus refuses much DDL in a transaction that has used a shard without a connection. */
const char citus_settings[] =
    "             ('citus.propagate_set_commands',\n"
    "              CASE WHEN current_setting('citus.version', true) <> '' THEN 'local' END),\n"
    "             ('citus.enable_local_execution',\n"
    "              CASE WHEN current_setting('citus.version', true) <> '' THEN 'off' END)\n";

void citus_start_session(ingot_connection *connection)
{
    postgres_session *session = postgres_session_of(connection);
    session->has_workers = true;
    session->needs_blocks = true;
    /* A worker would otherwise evaluate its part of a query in its own time zone. */
    session->block_opening =
        ingot_sql(session->scope, "SET LOCAL TimeZone = %L", connection->settings->timezone);
    /* Citus warns of every view that it cannot copy to the workers, which do not need it. */
    session->routine_warning = SQLSTATE_FEATURE_NOT_SUPPORTED;
}

/* Shards cannot be locked ahead of time, so every wait is long enough for an autovacuum of one to
 * give way. */
void citus_limit_lock_waits(ingot_connection *connection)
{
    const postgres_session *session = postgres_session_of(connection);
    if (session->has_workers && session->in_transaction) {
        POSTGRES_QUEUE(connection, "SET LOCAL lock_timeout = %D", postgres_vacuum_wait_ms(session));
    }
}

void citus_use_one_connection_per_node(ingot_connection *connection)
{
    if (postgres_session_of(connection)->has_workers) {
        ingot_queue(connection, "SET LOCAL citus.multi_shard_modify_mode = sequential");
    }
}

/* If a name leaves no room for a shard's number, Citus insists on renaming the coordinator's own
 * shards without a connection, which the session otherwise forbids. */
void citus_allow_long_name(ingot_connection *connection, const char *name)
{
    if (postgres_session_of(connection)->has_workers &&
        strlen(name) + strlen("_1234567890") >= POSTGRES_NAME_LIMIT) {
        postgres_queue_own(connection,
                           "SELECT set_config('citus.enable_local_execution', 'on', true)");
    }
}

static bool may_keep_connections(const ingot_connection *connection)
{
    return postgres_session_of(connection)->has_workers && !postgres_session_of(connection)->pooled;
}

void citus_keep_worker_connections(ingot_connection *connection)
{
    if (may_keep_connections(connection)) {
        postgres_queue_own(
            connection,
            "SELECT set_config('citus.max_cached_conns_per_worker',\n"
            "                  current_setting('citus.max_adaptive_executor_pool_size'), false)");
    }
}

void citus_close_worker_connections(ingot_connection *connection)
{
    if (may_keep_connections(connection)) {
        postgres_queue_own(connection, "SET citus.max_cached_conns_per_worker TO DEFAULT");
    }
}

/* Citus would do this by itself within a minute. The DO block skips the call if the role may not
 * make it. */
void citus_finish_commits(ingot_connection *connection)
{
    if (postgres_session_of(connection)->has_workers) {
        ingot_queue(connection,
                    "DO $$ BEGIN\n"
                    "    IF has_function_privilege('recover_prepared_transactions()', 'EXECUTE')\n"
                    "       AND EXISTS (SELECT FROM pg_dist_transaction) THEN\n"
                    "        PERFORM recover_prepared_transactions();\n"
                    "    END IF;\n"
                    "END $$");
    }
}
