/* Opens, closes and cancels sessions, and finds out what kind of server each has reached. */
#include "citus/session.h"
#include "connection/connection.h"
#include "wire/error.h"
#include "wire/formats.h"
#include "wire/query.h"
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
    "       " CITUS_IS_INSTALLED ",\n"
    "       current_database(), EXISTS (SELECT FROM pg_publication),\n      "
    " " POSTGRES_HAS_UNUSUAL_FORMATS;

/*
 * Applies Ingot's settings and reads the facts about the server, in one round trip.
 *
 * A pooler makes up the process identifier that it announces to its clients, so a mismatch reveals
 * it. Settings must not stay behind on a pooled backend, so the same test decides whether they are
 * local.
 */
static ingot_status set_up_session(ingot_connection *connection, postgres_session *session)
{
    ingot_scope *scope = connection->scope;
    const int64_t announced_pid = PQbackendPID(session->link);
    const char *is_pooled = ingot_sql(scope, "pg_backend_pid() <> %D", announced_pid);
    const char *sql = ingot_sql(
        scope, "%s;\n%s", postgres_settings_query(scope, connection, is_pooled), server_facts);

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
    session->needs_blocks = session->pooled;
    if (postgres_boolean(&facts, 0, HAS_CITUS)) {
        citus_start_session(connection);
    }
    session->settings =
        postgres_settings_query(session->scope, connection, session->pooled ? "true" : "false");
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
    session->more_settings = citus_settings;
    session->checks_client = true;
    const ingot_status status = set_up_session(connection, session);
    if (status != INGOT_FAILED ||
        !postgres_failed_with(connection->scope, SQLSTATE_INVALID_PARAMETER_VALUE)) {
        return status;
    }
    /* Some servers, such as those on Windows, refuse client_connection_check_interval. */
    connection->scope->error = NULL;
    session->checks_client = false;
    return set_up_session(connection, session);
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
