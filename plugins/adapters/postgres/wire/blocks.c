#include "wire/blocks.h"

#include "wire/error.h"
#include "wire/leftovers.h"
#include "wire/pipeline.h"
#include "wire/query.h"
#include "wire/settings.h"

#include <ingot/tokens.h>

#define BEGIN "BEGIN ISOLATION LEVEL READ COMMITTED"

typedef enum script_kind {
    ORDINARY,
    ONLY_BEGINS,
    ONLY_COMMITS,
    /* The last two may hand the backend to another client in the middle of the script. */
    MAY_COMMIT,
    MAY_ROLL_BACK,
} script_kind;

static script_kind classify(ingot_scope *scope, const char *sql)
{
    ingot_scanner at = ingot_scan(scope, sql);
    const bool begins = ingot_at(&at, "begin start");
    bool only_commits = true;
    bool commits = false;
    bool rolls_back = false;
    size_t statements = 0;
    for (; ingot_scanning(&at); ingot_advance(&at)) {
        statements += ingot_starts_statement(&at);
        commits |= ingot_token_in(at.verb, "commit end");
        rolls_back |= ingot_token_in(at.verb, "rollback abort");
        only_commits &= ingot_at(&at, "commit end work transaction ;");
    }
    if (statements == 1 && (begins || (commits && only_commits))) {
        return begins ? ONLY_BEGINS : ONLY_COMMITS;
    }
    return commits ? MAY_COMMIT : rolls_back ? MAY_ROLL_BACK : ORDINARY;
}

static bool is_idle(const ingot_connection *connection)
{
    return PQtransactionStatus(postgres_session_of(connection)->link) == PQTRANS_IDLE;
}

void postgres_add_opening(ingot_connection *connection, ingot_statements *statements, bool lasting)
{
    const postgres_session *session = postgres_session_of(connection);
    if (session->pooled && lasting) {
        postgres_add_leftover_baseline(connection->scope, statements);
    }
    if (session->pooled) {
        postgres_add_settings(connection, statements, lasting);
    }
    postgres_add_own(connection->scope, statements, session->block_opening);
    postgres_add_own(connection->scope, statements, session->lease_guard);
}

static ingot_status run_pipeline_in_block(ingot_connection *connection,
                                          const ingot_statements *statements)
{
    ingot_scope *scope = connection->scope;
    ingot_statements all = {0};
    const bool opens_block = is_idle(connection);

    postgres_add_own(scope, &all, opens_block ? BEGIN : NULL);
    /* Behind a pooler, a block that a script opened already has these settings, and the script may
     * have changed them since. */
    if (opens_block || !postgres_session_of(connection)->pooled) {
        postgres_add_opening(connection, &all, false);
    }
    for (size_t i = 0; i < statements->count; i++) {
        INGOT_PUSH(scope, all, statements->items[i]);
    }
    if (opens_block) {
        postgres_add_lease_check(connection, &all);
        postgres_add_clean_up(connection, &all);
        postgres_add_own(scope, &all, "COMMIT");
    }
    return postgres_run_pipeline(connection, &all);
}

static ingot_status open_block(ingot_connection *connection, const char *first, bool lasting)
{
    ingot_statements opening = {0};
    postgres_add_own(connection->scope, &opening, first);
    postgres_add_opening(connection, &opening, lasting);
    return postgres_run_pipeline(connection, &opening);
}

/* COMMIT AND CHAIN keeps the same backend. The new transaction sees only the settings that would
 * have outlived the script on a direct connection, so that is where they are read. */
static ingot_status close_block(ingot_connection *connection, const char *script, bool lasting)
{
    ingot_scope *scope = connection->scope;
    const ingot_statement *reading = postgres_read_settings(connection, script);
    const ingot_rows *swept = NULL;
    ingot_statements closing = {0};

    postgres_add_lease_check(connection, &closing);
    if (lasting) {
        postgres_add_own(scope, &closing, "COMMIT AND CHAIN");
        INGOT_PUSH(scope, closing, reading);
        swept = postgres_add_leftover_sweep(scope, &closing);
        /* Ingot's own settings are on the backend, whatever the script was. */
        postgres_session_of(connection)->settings_changed = true;
    }
    postgres_add_clean_up(connection, &closing);
    postgres_add_own(scope, &closing, "COMMIT");
    INGOT_TRY(postgres_run_pipeline(connection, &closing));
    if (!lasting) {
        return INGOT_OK;
    }
    INGOT_TRY(postgres_refuse_leftovers(scope, swept));
    return postgres_keep_settings(connection, reading->rows);
}

static ingot_status run_in_open_block(ingot_connection *connection, const ingot_statement *script,
                                      script_kind kind)
{
    const bool pooled = postgres_session_of(connection)->pooled;
    if (kind == ONLY_COMMITS) {
        return close_block(connection, postgres_session_of(connection)->block_text, pooled);
    }
    if (pooled && kind == MAY_COMMIT) {
        ingot_statements unsetting = {0};
        postgres_add_unsetting(connection, &unsetting);
        INGOT_TRY(postgres_run_pipeline(connection, &unsetting));
    }
    INGOT_TRY(postgres_run_script(connection, script));
    if (pooled && kind == ORDINARY) {
        postgres_session *session = postgres_session_of(connection);
        session->block_text =
            ingot_format(session->scope, "%s;\n%s", session->block_text, script->sql);
    }
    return INGOT_OK;
}

/* A script that cannot run in a block, such as VACUUM, fails before it has done anything. It is
 * then run again outside one. */
static ingot_status run_in_own_block(ingot_connection *connection, const ingot_statement *script,
                                     bool lasting)
{
    ingot_scope *scope = connection->scope;
    INGOT_TRY(open_block(connection, BEGIN, lasting));
    const ingot_status status = postgres_run_script(connection, script);
    if (status == INGOT_OK) {
        return is_idle(connection) ? INGOT_OK : close_block(connection, script->sql, lasting);
    }
    if (PQtransactionStatus(postgres_session_of(connection)->link) == PQTRANS_INERROR &&
        postgres_forbids_block(scope)) {
        INGOT_TRY(postgres_rollback(connection));
        scope->error = NULL;
        return postgres_run_script(connection, script);
    }
    return status;
}

/* A script's BEGIN opens a block that lasts until another script ends it. */
static ingot_status run_script_in_block(ingot_connection *connection, const ingot_statement *script)
{
    const script_kind kind = classify(connection->scope, script->sql);
    const bool pooled = postgres_session_of(connection)->pooled;
    if (!is_idle(connection)) {
        return run_in_open_block(connection, script, kind);
    }
    if (kind != ONLY_BEGINS) {
        return run_in_own_block(connection, script, pooled && kind == ORDINARY);
    }
    postgres_session_of(connection)->block_text = "BEGIN";
    const bool names_level = strcasestr(script->sql, "isolation") != NULL;
    INGOT_TRY(postgres_run_script(connection, script));
    return open_block(connection,
                      names_level ? NULL : "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", true);
}

/* A RESET must not take away the time zone that the rest of the model relies on. */
static ingot_status run_script_and_restore(ingot_connection *connection,
                                           const ingot_statement *script, bool wrap)
{
    postgres_session *session = postgres_session_of(connection);
    INGOT_TRY(session->pooled ? postgres_check_poolable(connection, script->sql) : INGOT_OK);
    INGOT_TRY((wrap ? run_script_in_block : postgres_run_script)(connection, script));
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
    const bool wrap = session->needs_blocks && !session->in_transaction;

    for (size_t next = 0; next < statements->count;) {
        ingot_statements batch = {statements->items + next, 0, 0};
        while (next < statements->count && !is_script(statements->items[next])) {
            batch.count++;
            next++;
        }
        if (batch.count > 0) {
            INGOT_TRY((wrap ? run_pipeline_in_block : postgres_run_pipeline)(connection, &batch));
        } else {
            INGOT_TRY(run_script_and_restore(connection, statements->items[next], wrap));
            next++;
        }
    }
    return INGOT_OK;
}
