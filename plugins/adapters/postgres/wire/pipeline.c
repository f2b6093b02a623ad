/*
 * A pipeline has one synchronization point, at its end. The server therefore skips all that follows
 * a failure, and outside a transaction the whole pipeline is one implicit transaction, which is
 * also what keeps it on one backend of a pooler.
 *
 * The link stays in blocking mode. libpq takes in answers while it waits to send, so a pipeline
 * that fills the socket both ways does not deadlock.
 */
#include "wire/pipeline.h"

#include "wire/error.h"
#include "wire/query.h"

typedef struct prepared_statement {
    const char *name;
    bool exists; /* on the server, or on its way there */
} prepared_statement;

/* An answer that has yet to be read: to a statement, or to the request to prepare it. */
typedef struct pending_answer {
    const ingot_statement *statement;
    prepared_statement *preparing;
} pending_answer;

typedef INGOT_LIST(pending_answer) pending_answers;

static bool succeeded(const PGresult *result)
{
    const ExecStatusType status = PQresultStatus(result);
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_EMPTY_QUERY;
}

/* Forgets what a user's command may have changed behind the adapter's back. */
static void notice_command(postgres_session *session, const char *tag)
{
    session->destination_is_new = false;
    session->has_domains = POSTGRES_UNKNOWN;
    session->descriptions = 0;
    session->shadows = NULL;
    session->has_default_privileges = POSTGRES_UNKNOWN;
    session->claim_in_doubt = true;
    session->settings_reset |= ingot_equal(tag, "RESET") || ingot_equal(tag, "DISCARD ALL");
    if (ingot_equal(tag, "DEALLOCATE ALL") || ingot_equal(tag, "DISCARD ALL")) {
        session->prepared = ingot_new_map(session->scope);
    }
}

/* A COPY that reads or writes the client has no data to work with here, and must not hang. */
static void abandon_copy(PGconn *link, const PGresult *result)
{
    if (PQresultStatus(result) == PGRES_COPY_IN) {
        PQputCopyEnd(link, "Ingot sends no data to a COPY in a user's SQL");
    } else if (PQresultStatus(result) == PGRES_COPY_OUT) {
        char *line = NULL;
        while (PQgetCopyData(link, &line, 0) > 0) {
            PQfreemem(line);
        }
    }
}

/* Reads all results of one request, and returns its first error or else its last result. */
static PGresult *receive(postgres_session *session, const ingot_statement *statement)
{
    PGresult *kept = NULL;
    for (PGresult *next; (next = PQgetResult(session->link)) != NULL;) {
        abandon_copy(session->link, next);
        if ((statement->flags & INGOT_SCRIPT) != 0) {
            notice_command(session, PQcmdStatus(next));
        }
        if (kept != NULL && PQresultStatus(kept) == PGRES_FATAL_ERROR) {
            PQclear(next);
        } else {
            PQclear(kept);
            kept = next;
        }
        if (PQstatus(session->link) != CONNECTION_OK) {
            break;
        }
    }
    return kept;
}

static ingot_status deliver(ingot_connection *connection, const ingot_statement *statement,
                            PGresult *result)
{
    if (!succeeded(result)) {
        return postgres_fail(connection, result, statement->sql);
    }
    if (ingot_equal(statement->sql, "COMMIT") && ingot_equal(PQcmdStatus(result), "ROLLBACK")) {
        return ingot_fail(connection->scope, "transaction_failed",
                          "the transaction was rolled back, because a statement in it failed");
    }
    if (statement->rows != NULL) {
        postgres_copy_result(connection->scope, result, statement->rows);
    }
    return INGOT_OK;
}

static prepared_statement *find_prepared(postgres_session *session, const char *sql)
{
    prepared_statement *prepared = ingot_map_get(session->scope, session->prepared, sql);
    if (prepared == NULL) {
        prepared = INGOT_NEW(session->scope, prepared_statement);
        prepared->name = ingot_sql(session->scope, "ingot_%D", ++session->prepared_count);
        ingot_map_put(session->scope, session->prepared, ingot_copy(session->scope, sql), prepared);
    }
    return prepared;
}

static bool send_statement(ingot_connection *connection, const ingot_statement *statement,
                           pending_answers *pending)
{
    postgres_session *session = postgres_session_of(connection);
    const int count = (int)statement->parameters.count;
    const char *const *values = statement->parameters.items;
    int sent = 0;

    if ((statement->flags & POSTGRES_BIND_ONLY) != 0) {
        if (!PQsendPrepare(session->link, "", statement->sql, 0, NULL)) {
            return false;
        }
        INGOT_PUSH(connection->scope, *pending, (pending_answer){statement, NULL});
        sent = PQsendDescribePrepared(session->link, "");
    } else if ((statement->flags & INGOT_REUSED) == 0 || session->pooled) {
        sent = PQsendQueryParams(session->link, statement->sql, count, NULL, values, NULL, NULL, 0);
    } else {
        prepared_statement *prepared = find_prepared(session, statement->sql);
        if (!prepared->exists) {
            if (!PQsendPrepare(session->link, prepared->name, statement->sql, count, NULL)) {
                return false;
            }
            prepared->exists = true;
            INGOT_PUSH(connection->scope, *pending, (pending_answer){statement, prepared});
        }
        sent = PQsendQueryPrepared(session->link, prepared->name, count, values, NULL, NULL, 0);
    }
    if (sent) {
        INGOT_PUSH(connection->scope, *pending, (pending_answer){statement, NULL});
    }
    return sent;
}

/* An implicit transaction commits at the synchronization point, and may still fail there. */
static ingot_status finish_pipeline(ingot_connection *connection, ingot_status status)
{
    PGconn *link = postgres_session_of(connection)->link;
    bool synchronized = false;
    /* One NULL ends each answer. After a write has failed, libpq gives NULL for ever. */
    for (int nulls = 0; !synchronized && nulls < 2 && PQstatus(link) == CONNECTION_OK;) {
        PGresult *result = PQgetResult(link);
        nulls = result == NULL ? nulls + 1 : 0;
        synchronized = PQresultStatus(result) == PGRES_PIPELINE_SYNC;
        if (result != NULL && !synchronized && status == INGOT_OK) {
            status = postgres_fail(connection, result, NULL);
        }
        PQclear(result);
    }
    if (!synchronized || !PQexitPipelineMode(link)) {
        if (status != INGOT_LOST) {
            postgres_fail(connection, NULL, NULL);
        }
        return INGOT_LOST;
    }
    return status;
}

ingot_status postgres_run_pipeline(ingot_connection *connection, const ingot_statements *statements)
{
    postgres_session *session = postgres_session_of(connection);
    pending_answers pending = {0};

    bool sent = PQenterPipelineMode(session->link);
    for (size_t i = 0; sent && i < statements->count; i++) {
        sent = send_statement(connection, statements->items[i], &pending);
    }
    if (!sent || !PQpipelineSync(session->link)) {
        /* Half a pipeline must never commit, so the session ends here. */
        postgres_fail(connection, NULL, NULL);
        return INGOT_LOST;
    }

    ingot_status status = INGOT_OK;
    for (size_t i = 0; i < pending.count && status != INGOT_LOST; i++) {
        const pending_answer *next = &pending.items[i];
        PGresult *result = receive(session, next->statement);
        if (next->preparing != NULL) {
            next->preparing->exists = succeeded(result);
        }
        if (status == INGOT_OK) {
            status = deliver(connection, next->statement, result);
        }
        PQclear(result);
    }
    return status == INGOT_LOST ? status : finish_pipeline(connection, status);
}

/* Fails if a script has changed a setting that the server needs to read Ingot's SQL correctly. */
static ingot_status check_quoting(ingot_connection *connection)
{
    static const char *const needed[][2] = {{"standard_conforming_strings", "on"},
                                            {"client_encoding", "UTF8"}};
    const PGconn *link = postgres_session_of(connection)->link;
    for (size_t i = 0; i < INGOT_COUNT(needed); i++) {
        if (!ingot_equal(PQparameterStatus(link, needed[i][0]), needed[i][1])) {
            ingot_fail(connection->scope, "not_supported", "%s must stay %s", needed[i][0],
                       needed[i][1]);
            return ingot_hint(connection->scope,
                              "leave it as it is: the server would misread the SQL that follows");
        }
    }
    return INGOT_OK;
}

ingot_status postgres_run_script(ingot_connection *connection, const ingot_statement *script)
{
    postgres_session *session = postgres_session_of(connection);
    if (!PQsendQuery(session->link, script->sql)) {
        return postgres_fail(connection, NULL, script->sql);
    }
    PGresult *result = receive(session, script);
    const ingot_status status = deliver(connection, script, result);
    PQclear(result);
    return status == INGOT_OK ? check_quoting(connection) : status;
}

/* This bypasses the host, which refuses statements after a cancel. A late cancel may hit the
 * ROLLBACK itself, which is then sent again. */
ingot_status postgres_rollback(ingot_connection *connection)
{
    postgres_session *session = postgres_session_of(connection);
    session->in_transaction = false;
    postgres_end_watch(session);
    while (PQtransactionStatus(session->link) != PQTRANS_IDLE) {
        PGresult *result = PQexec(session->link, "ROLLBACK");
        const bool broken =
            PQresultStatus(result) != PGRES_COMMAND_OK &&
            !ingot_equal(PQresultErrorField(result, PG_DIAG_SQLSTATE), SQLSTATE_QUERY_CANCELED);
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
