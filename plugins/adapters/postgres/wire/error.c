#include "wire/error.h"

#include "wire/session.h"

#include <stdlib.h>

const char *postgres_link_message(ingot_scope *scope, const PGconn *link)
{
    ingot_buffer line = ingot_new_buffer(scope);
    const char *rest = ingot_redact(scope, PQerrorMessage(link));
    while (*rest != '\0') {
        const size_t length = strcspn(rest, "\n");
        ingot_separate(&line, " ");
        ingot_append_bytes(&line, rest, length);
        rest += length;
        rest += strspn(rest, "\n\t ");
    }
    return line.text;
}

bool postgres_failed_with(const ingot_scope *scope, const char *sqlstate)
{
    return scope->error != NULL && scope->error->sqlstate != NULL &&
           strncmp(scope->error->sqlstate, sqlstate, strlen(sqlstate)) == 0;
}

bool postgres_forbids_block(const ingot_scope *scope)
{
    return postgres_failed_with(scope, SQLSTATE_ACTIVE_SQL_TRANSACTION) ||
           postgres_failed_with(scope, SQLSTATE_INVALID_TRANSACTION_TERMINATION);
}

bool postgres_failed_to_bind(const ingot_scope *scope)
{
    return postgres_failed_with(scope, SQLSTATE_CLASS_SYNTAX_OR_ACCESS) ||
           postgres_failed_with(scope, SQLSTATE_CLASS_DATA_EXCEPTION) ||
           postgres_failed_with(scope, SQLSTATE_CLASS_NOT_SUPPORTED) ||
           postgres_failed_with(scope, SQLSTATE_CLASS_INVALID_SCHEMA);
}

/* The server counts characters from 1. */
static int64_t byte_position(const char *statement, const char *characters)
{
    if (statement == NULL || characters == NULL) {
        return 0;
    }
    size_t offset = 0;
    for (long left = strtol(characters, NULL, 10); left > 1 && statement[offset] != '\0'; left--) {
        do {
            offset++;
        } while (((unsigned char)statement[offset] & 0xC0) == 0x80);
    }
    return (int64_t)offset + 1;
}

static const char *field(ingot_scope *scope, const PGresult *result, int code)
{
    return ingot_copy(scope, PQresultErrorField(result, code));
}

static void record(ingot_connection *connection, const PGresult *result, const char *statement)
{
    ingot_scope *scope = connection->scope;
    const char *message = field(scope, result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = field(scope, result, PG_DIAG_MESSAGE_DETAIL);
    const char *context = field(scope, result, PG_DIAG_CONTEXT);
    if (message == NULL) {
        message = postgres_link_message(scope, postgres_session_of(connection)->link);
    }
    if (context != NULL) {
        detail = detail == NULL ? context : ingot_format(scope, "%s\n%s", detail, context);
    }
    ingot_set_error(scope, INGOT_NOWHERE, "sql_error", message);
    scope->error->detail = detail;
    scope->error->hint = field(scope, result, PG_DIAG_MESSAGE_HINT);
    scope->error->sqlstate = field(scope, result, PG_DIAG_SQLSTATE);
    scope->error->statement = ingot_copy(scope, statement);
    scope->error->position =
        byte_position(statement, PQresultErrorField(result, PG_DIAG_STATEMENT_POSITION));
}

static bool failed_assertion(const ingot_scope *scope, const char *word)
{
    return postgres_failed_with(scope, SQLSTATE_INVALID_TEXT_REPRESENTATION) &&
           strstr(scope->error->message, word) != NULL;
}

/* Two sessions that change one catalog row under no common lock, as GRANT does, get an internal
 * error. Two that give long and similar names to relations may pick the same shortened name for
 * their array types. Neither has a SQLSTATE of its own, so the message is tested for words that are
 * never translated. */
static bool lost_catalog_race(const ingot_scope *scope)
{
    const char *message = scope->error->message;
    return (postgres_failed_with(scope, SQLSTATE_INTERNAL_ERROR) &&
            strstr(message, "tuple concurrently") != NULL) ||
           (postgres_failed_with(scope, SQLSTATE_UNIQUE_VIOLATION) &&
            strstr(message, "pg_type_typname_nsp_index") != NULL);
}

static ingot_status classify(ingot_scope *scope, const char *code, ingot_status status)
{
    scope->error->code = code;
    return status;
}

ingot_status postgres_wait_for_dump(ingot_connection *connection)
{
    postgres_session_of(connection)->saw_dump = true;
    postgres_session_of(connection)->dump_seen_ms = postgres_now_ms();
    ingot_fail(connection->scope, "dump_running",
               "pg_dump is running on this database, and the change would break its dump");
    ingot_hint(connection->scope, "run again when it has ended, or raise settings.lock_wait");
    return INGOT_RETRY;
}

ingot_status postgres_fail(ingot_connection *connection, const PGresult *result,
                           const char *statement)
{
    ingot_scope *scope = connection->scope;
    postgres_session *session = postgres_session_of(connection);
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    record(connection, result, statement);
    if (severity == NULL) {
        /* The error comes from libpq, which reports a failed write before it finds that the
         * connection is gone. */
        PQconsumeInput(session->link);
    }

    if (PQstatus(session->link) != CONNECTION_OK || ingot_equal(severity, "FATAL") ||
        ingot_equal(severity, "PANIC")) {
        ingot_detail(scope, "%s", scope->error->message);
        scope->error->message = "the connection to PostgreSQL was lost";
        return classify(scope, "connection_lost", INGOT_LOST);
    }
    if (postgres_failed_with(scope, SQLSTATE_QUERY_CANCELED) && atomic_load(&session->cancelled)) {
        return classify(scope, "cancelled", INGOT_CANCELLED);
    }
    if (postgres_failed_with(scope, SQLSTATE_LOCK_NOT_AVAILABLE) ||
        postgres_failed_with(scope, SQLSTATE_DEADLOCK_DETECTED)) {
        session->lock_failures++;
        return classify(scope, "lock_timeout", INGOT_RETRY);
    }
    if (postgres_failed_with(scope, SQLSTATE_SERIALIZATION_FAILURE) || lost_catalog_race(scope)) {
        return classify(scope, "conflict", INGOT_RETRY);
    }
    if (failed_assertion(scope, POSTGRES_CHANGED)) {
        ingot_fail(scope, "conflict", "the destination or its views changed during the promotion");
        return INGOT_RETRY;
    }
    if (failed_assertion(scope, POSTGRES_REPOINTING_FAILED)) {
        session->repointing_failed = true;
        ingot_fail(scope, "conflict", "a view could not simply be pointed at the new table");
        return INGOT_RETRY;
    }
    if (failed_assertion(scope, POSTGRES_DUMP_RUNS)) {
        return postgres_wait_for_dump(connection);
    }
    if (failed_assertion(scope, POSTGRES_CLAIM_LOST)) {
        ingot_fail(scope, "claim_lost", "another run has taken this model over");
        ingot_detail(scope, "Behind a connection pooler, a model that sends nothing for a while "
                            "cannot be told from one whose run has died.");
        return ingot_hint(scope, "build it again when the other run has ended");
    }
    if (failed_assertion(scope, POSTGRES_CLAIM_RELEASED)) {
        ingot_fail(scope, "claim_lost",
                   "a statement released the lock that keeps other runs away from this model");
        return ingot_hint(
            scope,
            "take DISCARD ALL or pg_advisory_unlock_all() out of its hooks or materialization");
    }
    if (postgres_failed_with(scope, SQLSTATE_UNIQUE_VIOLATION) && statement != NULL &&
        strncmp(statement, "MERGE INTO ", strlen("MERGE INTO ")) == 0) {
        ingot_hint(scope, "if the value only moves from one row to another, a merge still meets it "
                          "twice: make that index a UNIQUE ... DEFERRABLE constraint, or give an "
                          "incremental model `incremental_strategy delete_insert`");
    }
    return INGOT_FAILED;
}
