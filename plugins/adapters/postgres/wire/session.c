/* Opens and closes sessions, and learns what is at the other end of each. */
#include "wire/session.h"

#include "replication/watch.h"
#include "wire/database.h"
#include "wire/error.h"
#include "wire/formats.h"
#include "wire/result.h"
#include "wire/settings.h"

enum { OLDEST_SERVER = 150000, CANCEL_MESSAGE_SIZE = 256 };

enum {
    BACKEND_PID,
    DEADLOCK_TIMEOUT,
    MAY_USE_TEMPORARY,
    HAS_CITUS,
    DATABASE_NAME,
    HAS_PUBLICATIONS,
    UNUSUAL_FORMATS
};

static const char server_facts[] =
    "SELECT pg_backend_pid(),\n"
    "       (extract(epoch FROM current_setting('deadlock_timeout')::interval) * 1000)::bigint,\n"
    "       has_database_privilege(current_database(), 'TEMPORARY'),\n"
    "       to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL,\n"
    "       current_database(), EXISTS (SELECT FROM pg_publication),\n      "
    " " POSTGRES_HAS_UNUSUAL_FORMATS;

int32_t postgres_notice_level(const ingot_connection *connection, const PGresult *notice)
{
    const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    /* Citus warns of every view that it cannot copy to the workers, which need not have it. */
    const bool routine = postgres_session_of(connection)->citus &&
                         ingot_equal(PQresultErrorField(notice, PG_DIAG_SQLSTATE), "0A000");
    return ingot_equal(severity, "WARNING") && !routine ? INGOT_LOG_WARNING : INGOT_LOG_DEBUG;
}

static void forward_notice(void *argument, const PGresult *notice)
{
    ingot_connection *connection = argument;
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    if (message != NULL) {
        connection->services->log(connection, postgres_notice_level(connection, notice), message);
    }
}

void postgres_forward_notices(ingot_connection *connection)
{
    PQsetNoticeReceiver(postgres_session_of(connection)->link, forward_notice, connection);
}

/*
 * A pooler invents the process identifier that it hands to its clients, which gives it away. The
 * settings must not stay behind on a pooled backend, so the same test decides how long they last.
 */
static ingot_status set_up_session(ingot_connection *connection, postgres_session *session,
                                   bool checks_client)
{
    ingot_scope *scope = connection->scope;
    const int64_t announced_pid = PQbackendPID(session->link);
    const char *is_pooled = ingot_sql(scope, "pg_backend_pid() <> %D", announced_pid);
    const char *sql =
        ingot_sql(scope, "%s;\n%s",
                  postgres_settings_query(scope, connection->settings, is_pooled, checks_client),
                  server_facts);

    PGresult *result = PQexec(session->link, sql);
    if (PQresultStatus(result) != PGRES_TUPLES_OK) {
        const ingot_status status = postgres_fail(connection, result, NULL);
        PQclear(result);
        return status;
    }
    ingot_rows facts;
    postgres_copy_result(scope, result, &facts);
    PQclear(result);

    session->pooled = postgres_integer(&facts, 0, BACKEND_PID) != announced_pid;
    session->deadlock_timeout_ms = postgres_integer(&facts, 0, DEADLOCK_TIMEOUT);
    session->temporary_tables = !session->pooled && postgres_boolean(&facts, 0, MAY_USE_TEMPORARY);
    session->citus = postgres_boolean(&facts, 0, HAS_CITUS);
    session->settings = postgres_settings_query(session->scope, connection->settings,
                                                session->pooled ? "true" : "false", checks_client);
    session->publications.any = postgres_boolean(&facts, 0, HAS_PUBLICATIONS);
    session->unusual_formats = postgres_boolean(&facts, 0, UNUSUAL_FORMATS);
    connection->database_name = ingot_copy(session->scope, ingot_cell(&facts, 0, DATABASE_NAME));
    return session->pooled ? postgres_learn_pool_settings(connection) : INGOT_OK;
}

static ingot_status start_session(ingot_connection *connection, postgres_session *session)
{
    if (ingot_equal(PQparameterStatus(session->link, "standard_conforming_strings"), "off")) {
        ingot_connection_log(connection, INGOT_LOG_NOTICE,
                             "standard_conforming_strings is off in this database, and on for "
                             "Ingot: write E'...' where a backslash is meant as an escape");
    }
    const ingot_status status = set_up_session(connection, session, true);
    if (status != INGOT_FAILED || !postgres_failed_with(connection->scope, "22023")) {
        return status;
    }
    /* A server that cannot check for a closed connection refuses to be asked to. */
    connection->scope->error = NULL;
    return set_up_session(connection, session, false);
}

static ingot_status check_link(ingot_scope *scope, const PGconn *link)
{
    if (PQstatus(link) != CONNECTION_OK) {
        ingot_fail(scope, "connection_failed", "cannot connect to PostgreSQL");
        ingot_detail(scope, "%s", postgres_link_message(scope, link));
        return ingot_hint(scope, "check that the server runs, and the connection in ingot.toml");
    }
    if (PQserverVersion(link) < OLDEST_SERVER) {
        ingot_fail(scope, "unsupported_server", "PostgreSQL %s is too old",
                   PQparameterStatus(link, "server_version"));
        return ingot_hint(scope, "use PostgreSQL 15 or later");
    }
    return INGOT_OK;
}

ingot_status postgres_connect(ingot_connection *connection)
{
    const postgres_database *database = connection->database;
    ingot_scope *scope = ingot_open_scope(connection->scope);
    postgres_session *session = INGOT_NEW(scope, postgres_session);
    session->scope = scope;
    session->prepared = ingot_new_map(scope);
    session->types = ingot_new_map(scope);
    session->link = PQconnectdbParams(database->keywords.items, database->values.items, 1);
    connection->session = session;

    ingot_status status = check_link(connection->scope, session->link);
    if (status == INGOT_OK) {
        postgres_forward_notices(connection);
        session->canceller = PQgetCancel(session->link);
        status = start_session(connection, session);
    }
    if (status != INGOT_OK) {
        postgres_disconnect(connection);
    }
    return status;
}

void postgres_disconnect(ingot_connection *connection)
{
    postgres_session *session = postgres_session_of(connection);
    if (session == NULL) {
        return;
    }
    postgres_end_watch(session);
    PQfreeCancel(session->canceller);
    PQfinish(session->link);
    connection->session = NULL;
    connection->database_name = NULL;
    if (session->lease_scope != NULL) {
        ingot_close_scope(session->lease_scope);
    }
    ingot_close_scope(session->scope);
}

void postgres_cancel(ingot_connection *connection)
{
    postgres_session *session = postgres_session_of(connection);
    if (session != NULL) {
        /* Nobody reads the message: a request that is not delivered is sent again. */
        char message[CANCEL_MESSAGE_SIZE];
        atomic_store(&session->cancelled, true);
        PQcancel(session->canceller, message, sizeof message);
    }
}
