/*
 * A pipeline has one synchronization point, at its end. The server therefore skips all that follows
 * a failure, and outside a transaction the whole pipeline is one implicit transaction, which is
 * also what keeps it on one backend of a pooler.
 *
 * The link stays in blocking mode. libpq takes in answers while it waits to send, so a pipeline
 * that fills the socket both ways does not deadlock.
 */
#include "wire/execute.h"

#include "wire/blocks.h"
#include "wire/error.h"
#include "wire/formats.h"
#include "wire/leftovers.h"
#include "wire/result.h"
#include "wire/settings.h"
#include "wire/transaction.h"

typedef struct prepared_statement {
    const char *name;
    bool exists; /* on the server, or on its way there */
} prepared_statement;

/* An answer that the server owes: to a statement, or to the request to prepare it. */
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

ingot_status postgres_run_script(ingot_connection *connection, const ingot_statement *script)
{
    postgres_session *session = postgres_session_of(connection);
    if (!PQsendQuery(session->link, script->sql)) {
        return postgres_fail(connection, NULL, script->sql);
    }
    PGresult *result = receive(session, script);
    const ingot_status status = deliver(connection, script, result);
    PQclear(result);
    return status == INGOT_OK ? postgres_check_quoting(connection) : status;
}

void postgres_add_own(ingot_scope *scope, ingot_statements *statements, const char *sql)
{
    if (sql != NULL) {
        INGOT_PUSH(scope, *statements,
                   INGOT_MAKE(scope, ingot_statement, .sql = sql, .flags = POSTGRES_OWN));
    }
}

void postgres_queue_own(ingot_connection *connection, const char *sql)
{
    connection->services->queue(connection, sql, NULL, POSTGRES_OWN, false);
}

/* A RESET must not take away the time zone that the rest of the model relies on. */
static ingot_status run_script_and_restore(ingot_connection *connection,
                                           const ingot_statement *script, bool wrap)
{
    postgres_session *session = postgres_session_of(connection);
    INGOT_TRY(session->pooled ? postgres_check_poolable(connection, script->sql) : INGOT_OK);
    INGOT_TRY((wrap ? postgres_run_script_in_block : postgres_run_script)(connection, script));
    if (!session->settings_reset || (wrap && session->pooled)) {
        return INGOT_OK;
    }
    session->settings_reset = false;
    return postgres_run_script(
        connection, INGOT_MAKE(connection->scope, ingot_statement, .sql = session->settings));
}

static bool is_script(const ingot_statement *statement)
{
    return (statement->flags & (INGOT_SCRIPT | POSTGRES_PRINTS_EXACTLY)) == INGOT_SCRIPT &&
           statement->parameters.count == 0;
}

ingot_status postgres_run_statements(ingot_connection *connection,
                                     const ingot_statements *statements)
{
    const postgres_session *session = postgres_session_of(connection);
    const bool wrap = (session->pooled || session->citus) && !session->in_transaction;

    for (size_t next = 0; next < statements->count;) {
        ingot_statements batch = {statements->items + next, 0, 0};
        while (next < statements->count && !is_script(statements->items[next])) {
            batch.count++;
            next++;
        }
        if (batch.count > 0) {
            INGOT_TRY((wrap ? postgres_run_pipeline_in_block : postgres_run_pipeline)(connection,
                                                                                      &batch));
        } else {
            INGOT_TRY(run_script_and_restore(connection, statements->items[next], wrap));
            next++;
        }
    }
    return INGOT_OK;
}

static ingot_status run_all(ingot_connection *connection, const ingot_statements *statements)
{
    postgres_session *session = postgres_session_of(connection);
    ingot_statements all = {0};
    for (size_t i = 0; i < statements->count; i++) {
        const ingot_statement *statement = statements->items[i];
        if (session->in_transaction && ingot_equal(statement->sql, "COMMIT")) {
            postgres_add_clean_up(connection, &all);
        }
        postgres_note_statement(session, statement);
        postgres_add_exactly(connection, &all, statement);
    }
    INGOT_TRY(postgres_run_statements(connection, &all));
    for (size_t i = 0; i < all.count; i++) {
        INGOT_TRY(postgres_reprint(connection, all.items[i]));
    }
    return INGOT_OK;
}

ingot_status postgres_execute(ingot_connection *connection, const ingot_statements *statements)
{
    const ingot_status status = run_all(connection, statements);
    if (status != INGOT_OK && status != INGOT_LOST &&
        !postgres_session_of(connection)->in_transaction) {
        /* A script may have opened a transaction that the host knows nothing of. */
        INGOT_TRY(postgres_rollback(connection));
    }
    return status;
}
