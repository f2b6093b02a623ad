#include "session/statement.h"

#include <ingot/tokens.h>

#include "session/error.h"
#include "session/link.h"
#include "session/settings.h"

enum { CONFLICT_PAUSE_MS = 10 };

/* Work */

ingot_status duckdb_start_work(duckdb_work *work, const char *sql, const ingot_names *parameters)
{
    ingot_connection *connection = work->connection;
    duckdb_session *session = duckdb_session_of(connection);
    const ingot_token verb = ingot_first_token(connection->scope, sql);

    work->text = duckdb_rewrite(connection->scope, sql, parameters,
                                session->database->shares_name ? session->database->name : NULL);
    INGOT_TRY(duckdb_take_turn(connection));
    if (ingot_token_in(verb, "begin start commit end rollback abort")) {
        /* These cannot be cancelled, since an interrupt would leave it in doubt whether they took
         * effect. */
        session->has_failed = session->has_changed_rows = false;
        session->new_table = 0;
        session->uncommitted = NULL;
        session->in_transaction = ingot_token_in(verb, "begin start");
        return INGOT_OK;
    }

    adbc_watch(&session->link.watchdog, connection->settings->statement_timeout_ms);
    return ingot_pause(connection, 0);
}

ingot_status duckdb_end_work(duckdb_work *work, ingot_status status)
{
    ingot_scope *scope = work->connection->scope;
    duckdb_session *session = duckdb_session_of(work->connection);
    const adbc_ending ending = adbc_unwatch(&session->link.watchdog);

    duckdb_end_turn(work->connection);
    if (status == INGOT_OK) {
        duckdb_note_statement(work->connection, work->text.sql);
        return INGOT_OK;
    }
    session->has_failed = true;
    if (ending == ADBC_CANCELLED || status == INGOT_CANCELLED) {
        ingot_fail(scope, "cancelled", "the run was cancelled");
        return INGOT_CANCELLED;
    }
    if (ending == ADBC_TIMED_OUT) {
        ingot_fail(scope, "statement_timeout", "the statement reached the statement timeout");
        scope->error->sqlstate = "57014";
        return ingot_hint(scope, "raise settings.statement_timeout");
    }
    status = duckdb_explain(scope, work->text.sql);
    scope->error->statement = work->statement;
    if (duckdb_failed_for(scope, status, DUCKDB_OLD_STORAGE_FORMAT)) {
        ingot_hint(scope, "give the connection storage_version = \"" DUCKDB_STORAGE_VERSION
                          "\"; an older DuckDB then cannot open the file");
    }
    if (scope->error->position > 0) {
        const size_t offset =
            duckdb_original_offset(&work->text, (size_t)scope->error->position - 1);
        scope->error->position = (int64_t)(work->offset + offset + 1);
    }
    return status;
}

/* Statements */

static ingot_status refuse_download(ingot_scope *scope, const char *sql)
{
    const ingot_token verb = ingot_first_token(scope, sql);
    const ingot_token second = ingot_token_after(scope, verb);
    const bool updates = ingot_token_in(verb, "update") && ingot_token_in(second, "extensions") &&
                         !ingot_token_in(ingot_token_after(scope, second), "set as .");

    if (updates || ingot_token_in(ingot_token_in(verb, "force") ? second : verb, "install")) {
        ingot_fail(scope, "not_supported", "Ingot does not download DuckDB extensions");
        return ingot_hint(scope, "install it with DuckDB's own client; LOAD then finds it");
    }
    return INGOT_OK;
}

static ingot_status attempt(duckdb_work work, const char *sql, const ingot_names *parameters,
                            ingot_rows *rows)
{
    duckdb_session *session = duckdb_session_of(work.connection);

    ingot_status status = duckdb_start_work(&work, sql, parameters);
    if (status == INGOT_OK) {
        status = duckdb_run_on_link(work.connection->scope, &session->link, work.text.sql, rows,
                                    &session->has_changed_rows);
    }
    return duckdb_end_work(&work, status);
}

/* Where PostgreSQL would wait for another worker's lock, DuckDB fails. The host repeats its own
 * transactions, and a statement that stands alone, as in a hook, is repeated here. */
static ingot_status run_piece(ingot_connection *connection, const ingot_statement *statement,
                              ingot_token piece, ingot_rows *rows)
{
    ingot_scope *scope = connection->scope;
    const char *sql = ingot_token_text(scope, piece);
    duckdb_work work = {connection, statement->sql, (size_t)(piece.start - statement->sql)};
    const bool stands_alone = !duckdb_session_of(connection)->in_transaction;
    ingot_error *earlier = scope->error;

    INGOT_TRY(refuse_download(scope, sql));
    INGOT_TRY(duckdb_confine_setting(connection, &sql));
    work.offset += piece.length - strlen(sql); /* a SET is given a new start, and keeps its end */
    for (int64_t waited = 0;; waited += CONFLICT_PAUSE_MS) {
        const ingot_status status = attempt(work, sql, &statement->parameters, rows);
        if (status != INGOT_RETRY || !stands_alone ||
            waited >= connection->settings->lock_wait_ms) {
            return status;
        }
        scope->error = earlier;
        INGOT_TRY(ingot_pause(connection, CONFLICT_PAUSE_MS));
    }
}

static ingot_status run_statement(ingot_connection *connection, const ingot_statement *statement)
{
    ingot_scope *scope = connection->scope;
    const duckdb_pieces pieces = duckdb_split(scope, statement->sql);

    if (pieces.count > 1 && (statement->flags & INGOT_SCRIPT) == 0) {
        ingot_fail(scope, "database_error", "only one statement may stand here");
        scope->error->statement = statement->sql;
        scope->error->position = pieces.items[1].start - statement->sql;
        return INGOT_FAILED;
    }
    if ((statement->flags & INGOT_SCRIPT) == 0) {
        INGOT_TRY(duckdb_return_to_database(connection));
    }
    for (size_t i = 0; i < pieces.count; i++) {
        INGOT_TRY(run_piece(connection, statement, pieces.items[i],
                            i + 1 == pieces.count ? statement->rows : NULL));
    }
    return INGOT_OK;
}

ingot_status duckdb_execute(ingot_connection *connection, const ingot_statements *statements)
{
    for (size_t i = 0; i < statements->count; i++) {
        const ingot_status status = run_statement(connection, statements->items[i]);
        if (status != INGOT_OK) {
            duckdb_session_of(connection)->has_failed = true;
            return status;
        }
    }
    return INGOT_OK;
}

ingot_status duckdb_probe(ingot_connection *connection, const char *sql, const ingot_rows **rows)
{
    duckdb_session *session = duckdb_session_of(connection);

    INGOT_TRY(ingot_flush(connection));
    const bool had_failed = session->has_failed;
    ingot_error *earlier = connection->scope->error;
    const ingot_status status = ingot_query(connection, sql, rows);
    if (!duckdb_failed_to_bind(connection->scope, status)) {
        return status;
    }
    session->has_failed = had_failed;
    connection->scope->error = earlier;
    *rows = NULL;
    return INGOT_OK;
}

/* Transactions. Each is a snapshot, and none waits for a lock: a conflict fails at once. */

ingot_status duckdb_begin(ingot_connection *connection, uint32_t flags)
{
    ingot_queue(connection, (flags & INGOT_READ_ONLY) != 0 ? "BEGIN READ ONLY" : "BEGIN");
    return INGOT_OK;
}

ingot_status duckdb_commit(ingot_connection *connection)
{
    ingot_scope *scope = connection->scope;
    const duckdb_session *session = duckdb_session_of(connection);

    INGOT_TRY(ingot_flush(connection));
    /* DuckDB would roll back, and report success. */
    if (session->has_failed) {
        return ingot_fail(scope, "transaction_failed",
                          "the transaction cannot commit, because one of its statements failed");
    }
    const duckdb_cached *uncommitted = session->uncommitted;
    ingot_error *earlier = scope->error;
    const ingot_status status = ingot_execute(connection, "COMMIT");
    /* A commit is in the log before it may start a checkpoint, which a full disk can fail. */
    if (duckdb_failed_for(scope, status, DUCKDB_CHECKPOINT_AFTER_COMMIT)) {
        ingot_connection_log(connection, INGOT_LOG_WARNING, "%s", scope->error->message);
        scope->error = earlier;
    } else if (status != INGOT_OK) {
        return status;
    }
    duckdb_cache_commit(session->database->cache, uncommitted);
    return INGOT_OK;
}

ingot_status duckdb_rollback(ingot_connection *connection)
{
    const ingot_status status = ingot_execute(connection, "ROLLBACK");
    return duckdb_failed_for(connection->scope, status, DUCKDB_NO_TRANSACTION) ? INGOT_OK : status;
}
