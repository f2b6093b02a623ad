/*
 * On a direct connection a claim is a session's advisory lock, which ends with its holder.
 *
 * Behind a pooler there is no session, so a claim is a lease: a row of the state table with a time
 * of expiry. It needs no heartbeat. Each transaction of the holder takes the same advisory lock,
 * shared, and before it commits checks and extends the lease. A contender, direct or pooled, takes
 * over only a lease that has expired and whose lock it can get exclusively. So a long statement
 * keeps its claim, and a holder that has lost one commits nothing.
 */
#include "state/claim.h"

#include "change/privileges.h"
#include "citus/session.h"
#include "inspect/relations.h"
#include "readers/dumps.h"
#include "readers/old_readers.h"
#include "replication/coverage.h"
#include "state/records.h"
#include "wire/error.h"
#include "wire/query.h"
#include "wire/settings.h"

#include <unistd.h>

/* Whether the pg_locks row `l` is the claim with key $1. */
#define IS_LOCK                                                                                    \
    "l.locktype = 'advisory' AND l.granted AND (l.classid::bigint << 32 | l.objid::bigint) = $1"

#define LEASE_ROW "schema_name = %L AND relation_name = %L AND kind = 'lease'"
#define LEASE_EXPIRY "(lease.document::jsonb ->> 'expires')::timestamptz"
#define LEASE_HOLDER "lease.document::jsonb ->> 'holder'"
#define NEW_LEASE                                                                                  \
    "jsonb_build_object('holder', %L, 'expires', clock_timestamp() + interval '10 seconds')::text"

static int64_t lock_key(ingot_scope *scope, const ingot_relation *destination)
{
    const char *name =
        ingot_sql(scope, "ingot claim %I.%I", destination->schema, destination->name);
    /* Without the sign bit, pg_locks shows the key as two plain halves. */
    return (int64_t)(ingot_hash(scope, name) >> 1U);
}

/* This first releases any lock that an interrupted release left behind. */
static const ingot_rows *queue_lock(ingot_connection *connection, const ingot_relation *destination)
{
    const char *key = ingot_sql(connection->scope, "%D", lock_key(connection->scope, destination));
    return POSTGRES_ASK(connection, "SELECT pg_try_advisory_lock($1) FROM pg_advisory_unlock_all()",
                        key);
}

/* A lease need not reach the disk: a crash of the server also ends its holder's transactions. */
static void skip_disk_wait(ingot_connection *connection)
{
    postgres_queue_own(connection, "SELECT set_config('synchronous_commit', 'off', true)");
}

static const ingot_rows *queue_lease(ingot_connection *connection, const char *table,
                                     const ingot_relation *destination, const char *holder)
{
    const char *sql =
        ingot_sql(connection->scope,
                  "WITH taken AS (\n"
                  "    INSERT INTO %s AS lease (schema_name, relation_name, kind, document)\n"
                  "    SELECT %L, %L, 'lease', " NEW_LEASE "\n"
                  "    WHERE pg_try_advisory_xact_lock(%D)\n"
                  "    ON CONFLICT (schema_name, relation_name, kind)\n"
                  "    DO UPDATE SET document = excluded.document\n"
                  "    WHERE " LEASE_EXPIRY " < clock_timestamp() OR " LEASE_HOLDER " = %L\n"
                  "    RETURNING 1\n"
                  ")\n"
                  "SELECT EXISTS (SELECT FROM taken)",
                  table, destination->schema, destination->name, holder,
                  lock_key(connection->scope, destination), holder);
    skip_disk_wait(connection);
    return ingot_queue_query(connection, sql, NULL, 0);
}

enum { LEASE_HOLDER_NAME, LEASE_IS_LIVE };

static const ingot_rows *queue_present_lease(ingot_connection *connection, const char *table,
                                             const ingot_relation *destination)
{
    const char *sql = ingot_sql(connection->scope,
                                "SELECT " LEASE_HOLDER ", " LEASE_EXPIRY " >= clock_timestamp()\n"
                                "FROM %s AS lease\n"
                                "WHERE schema_name = $1 AND relation_name = $2 AND kind = 'lease'",
                                table);
    return POSTGRES_ASK(connection, sql, destination->schema, destination->name);
}

static void start_lease(postgres_session *session, const char *table,
                        const ingot_relation *destination, const char *holder)
{
    ingot_scope *scope = ingot_open_scope(session->scope);
    const char *ours = ingot_sql(scope, LEASE_ROW " AND " LEASE_HOLDER " = %L", destination->schema,
                                 destination->name, holder);
    session->lease_scope = scope;
    session->lease_guard =
        ingot_sql(scope, "SELECT pg_advisory_xact_lock_shared(%D)", lock_key(scope, destination));
    /* clang-format off */
    session->lease_check = ingot_sql(
        scope,
        "WITH extended AS (\n"
        "    UPDATE %s AS lease SET document = " NEW_LEASE "\n"
        "    WHERE %s AND " LEASE_EXPIRY " < clock_timestamp() + interval '9 seconds'\n"
        ")\n"
        "SELECT " POSTGRES_ASSERT("count(*) = 1", POSTGRES_CLAIM_LOST) " FROM %s AS lease WHERE %s",
        table, holder, ours, table, ours);
    /* clang-format on */
    session->lease_release = ingot_sql(scope, "DELETE FROM %s AS lease WHERE %s", table, ours);
}

static void end_lease(postgres_session *session)
{
    if (session->lease_scope != NULL) {
        ingot_close_scope(session->lease_scope);
    }
    session->lease_scope = NULL;
    session->lease_guard = NULL;
    session->lease_check = NULL;
    session->lease_release = NULL;
}

static ingot_status find_lock_holder(ingot_connection *connection, ingot_claim *claim)
{
    static const char sql[] = "SELECT format('session %s of role %s', l.pid, a.usename)\n"
                              "FROM pg_locks AS l JOIN pg_stat_activity AS a USING (pid)\n"
                              "WHERE a.datname = current_database() AND " IS_LOCK;
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows =
        POSTGRES_ASK(connection, sql, ingot_sql(scope, "%D", lock_key(scope, claim->destination)));
    INGOT_TRY(ingot_flush(connection));
    claim->holder = rows->count > 0 ? ingot_cell(rows, 0, 0) : "another run";
    return INGOT_OK;
}

static ingot_status refuse(ingot_connection *connection, ingot_claim *claim, const char *holder)
{
    ingot_scope *scope = connection->scope;
    claim->holder = holder;
    if (holder == NULL) {
        INGOT_TRY(find_lock_holder(connection, claim));
    }
    ingot_fail(scope, "claimed", "%s is being built by %s",
               ingot_display(scope, claim->destination), claim->holder);
    return INGOT_RETRY;
}

/* This direct session has the advisory lock, but a run behind a pooler has left a lease. A live
 * lease wins, and an expired one is deleted. */
static ingot_status meet_lease(ingot_connection *connection, ingot_claim *claim, const char *table,
                               const ingot_rows *lease)
{
    if (postgres_boolean(lease, 0, LEASE_IS_LIVE)) {
        INGOT_TRY(ingot_execute(connection, "SELECT pg_advisory_unlock_all()"));
        return refuse(connection, claim, ingot_cell(lease, 0, LEASE_HOLDER_NAME));
    }
    POSTGRES_QUEUE(connection, "DELETE FROM %s WHERE " LEASE_ROW, table, claim->destination->schema,
                   claim->destination->name);
    return ingot_flush(connection);
}

static const char *name_holder(const ingot_connection *connection)
{
    /* The address tells this run's connections apart, and stays the same after a reconnect. */
    return ingot_format(connection->scope, "run %s (process %d, connection %p)",
                        connection->settings->run_id, (int)getpid(), (const void *)connection);
}

/* Each look-up is a statement of its own after the attempt, so it sees all that the last holder
 * committed. */
ingot_status postgres_claim(ingot_connection *connection, ingot_claim *claim)
{
    postgres_session *session = postgres_session_of(connection);
    ingot_relation *destination = claim->destination;
    const char *table = postgres_state_table(connection);
    const char *holder = name_holder(connection);
    if (table == NULL) {
        return ingot_fail(connection->scope, "state_unusable", "Ingot's state table is missing");
    }
    end_lease(session);
    session->claim_key = 0;

    const ingot_rows *attempt = session->pooled
                                    ? queue_lease(connection, table, destination, holder)
                                    : queue_lock(connection, destination);
    citus_finish_commits(connection);
    const ingot_rows *lease = queue_present_lease(connection, table, destination);
    const ingot_rows *records = postgres_queue_records(connection, destination);
    const ingot_rows *defaults = postgres_queue_default_privileges(connection);
    const ingot_rows *reader_rows = postgres_queue_old_readers(connection);
    const ingot_rows *publications = postgres_queue_publications(connection, destination);
    const postgres_inspection inspection = postgres_queue_inspection(connection, destination);
    INGOT_TRY(ingot_flush(connection));
    postgres_read_publications(connection, publications);
    INGOT_TRY(postgres_note_earlier_dumps(connection, reader_rows));

    if (!postgres_boolean(attempt, 0, 0)) {
        return refuse(connection, claim,
                      lease->count > 0 ? ingot_cell(lease, 0, LEASE_HOLDER_NAME) : NULL);
    }
    if (session->pooled) {
        start_lease(session, table, destination, holder);
    } else if (lease->count > 0) {
        INGOT_TRY(meet_lease(connection, claim, table, lease));
    }
    session->claim_key = session->pooled ? 0 : lock_key(connection->scope, destination);
    session->claim_in_doubt = false;
    session->has_default_privileges = defaults->count > 0 ? POSTGRES_YES : POSTGRES_NO;
    claim->records = postgres_collect_records(connection->scope, records);
    postgres_read_inspection(connection, &inspection);
    session->destination_is_new = destination->kind == INGOT_ABSENT;
    return INGOT_OK;
}

void postgres_confirm_claim(ingot_connection *connection)
{
    const postgres_session *session = postgres_session_of(connection);
    if (session->lease_check != NULL) {
        ingot_statements check = {0};
        postgres_add_lease_check(connection, &check);
        for (size_t i = 0; i < check.count; i++) {
            postgres_queue_own(connection, check.items[i]->sql);
        }
    } else if (session->claim_key != 0 && session->claim_in_doubt) {
        POSTGRES_ASK(connection,
                     "SELECT " POSTGRES_ASSERT(
                         "count(*) > 0", POSTGRES_CLAIM_RELEASED) "\n"
                                                                  "FROM pg_locks AS l WHERE l.pid "
                                                                  "= pg_backend_pid() AND " IS_LOCK,
                     ingot_sql(connection->scope, "%D", session->claim_key));
    }
}

ingot_status postgres_release(ingot_connection *connection)
{
    postgres_session *session = postgres_session_of(connection);
    session->claim_key = 0;
    if (!session->pooled) {
        ingot_queue_query(connection, "SELECT pg_advisory_unlock_all()", NULL, INGOT_REUSED);
    }
    INGOT_TRY(postgres_reset_settings(connection));
    if (session->lease_release == NULL) {
        return INGOT_OK;
    }
    skip_disk_wait(connection);
    ingot_queue(connection, session->lease_release);
    end_lease(session);
    return ingot_flush(connection);
}
