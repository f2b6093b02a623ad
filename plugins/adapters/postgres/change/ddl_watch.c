#include "change/ddl_watch.h"

#include "catalog/crash_mark.h"
#include "catalog/names.h"
#include "change/keyless.h"
#include "change/objects.h"
#include "readers/old_readers.h"
#include "replication/coverage.h"
#include "replication/ddl.h"
#include "replication/unlogged.h"
#include "wire/error.h"
#include "wire/execute.h"
#include "wire/pipeline.h"
#include "wire/query.h"

#include <ingot/tokens.h>

/* clang-format off */

static const char is_published[] =
    "EXISTS (SELECT FROM pg_publication AS p WHERE " POSTGRES_COVERS("c") ")";

static const char is_kept_staging[] =
    "c.is_ours AND NOT starts_with(c.relname, '_ingot_') AND " POSTGRES_MARK("c") " IS NOT NULL";

/* clang-format on */

typedef struct reading {
    bool may_define; /* a logged table, a name or a column */
    bool has_blocks; /* it begins or ends transactions itself */
} reading;

static bool is_working_name(ingot_token name)
{
    return strncmp(name.start + (name.start[0] == '"' ? 1 : 0), POSTGRES_WORKING_PREFIX,
                   strlen(POSTGRES_WORKING_PREFIX)) == 0;
}

/* Whether CREATE, ALTER or DROP is followed by a table that a publication could cover. */
static bool names_table(ingot_scope *scope, ingot_token verb)
{
    ingot_scanner at = ingot_scan(scope, ingot_token_end(verb));
    if (!ingot_accept(&at, "table")) {
        return false;
    }
    ingot_skip_any(&at, "table if not exists only");
    const ingot_token name = ingot_token_after(scope, ingot_peek(&at));
    return !ingot_at(&at, "pg_temp") && (ingot_token_in(verb, "alter") || !is_working_name(name));
}

/* `token` follows `previous` in a statement that starts with `verb`. A table that is dropped must
 * be noted first, since another may take its name. */
static bool defines(ingot_scope *scope, ingot_token verb, ingot_token previous, ingot_token token)
{
    if (ingot_token_in(verb, "alter")) {
        const bool adds_column =
            ingot_token_in(previous, "add") &&
            !ingot_token_in(token, "constraint primary unique check foreign exclude");
        return (adds_column || ingot_token_in(token, "rename type schema logged attach detach")) &&
               names_table(scope, verb);
    }
    if (ingot_token_in(token, "into")) {
        return ingot_token_in(verb, "select with") && !ingot_token_in(previous, "insert merge");
    }
    return ingot_token_in(previous, "create drop") && names_table(scope, previous);
}

/* A user's DO or CALL may do anything, so it counts as DDL. The adapter's own DO blocks lack
 * INGOT_SCRIPT, and do not count. */
static reading read_statement(ingot_scope *scope, const ingot_statement *statement)
{
    const bool is_script = (statement->flags & INGOT_SCRIPT) != 0;
    reading found = {0};
    if ((statement->flags & (POSTGRES_OWN | POSTGRES_BIND_ONLY)) != 0) {
        return found;
    }
    for (ingot_scanner at = ingot_scan(scope, statement->sql); ingot_scanning(&at);
         ingot_advance(&at)) {
        found.has_blocks |= ingot_token_in(at.verb, "begin start commit end rollback abort");
        found.may_define |= (is_script && ingot_token_in(at.verb, "do call")) ||
                            defines(scope, at.verb, at.previous, at.token);
    }
    return found;
}

static ingot_status run_one(ingot_connection *connection, const ingot_statement *statement)
{
    return postgres_execute(connection, &(ingot_statements){&statement, 1, 1});
}

/* The host is in the middle of a flush, so these statements bypass its queue. */
static ingot_status ask(ingot_connection *connection, const char *sql, ingot_rows *rows)
{
    const ingot_statement *statement = INGOT_MAKE(connection->scope, ingot_statement, .sql = sql,
                                                  .flags = POSTGRES_OWN, .rows = rows);
    return postgres_run_pipeline(connection, &(ingot_statements){&statement, 1, 1});
}

static ingot_status find_tables(ingot_connection *connection, ingot_scope *scope,
                                const char *condition, postgres_outlines *tables)
{
    ingot_rows rows = {0};
    INGOT_TRY(ask(connection, "SET LOCAL jit = off", NULL));
    INGOT_TRY(ask(connection, postgres_outlines_query(connection->scope, condition), &rows));
    *tables = postgres_read_outlines(scope, &rows);
    return ask(connection, "SET LOCAL jit TO DEFAULT", NULL);
}

static ingot_status start_watch(ingot_connection *connection)
{
    postgres_session *session = postgres_session_of(connection);
    if (session->watch != NULL) {
        return INGOT_OK;
    }
    ingot_scope *scope = ingot_open_scope(session->scope);
    postgres_outlines tables = {0};
    session->watch = INGOT_NEW(scope, postgres_watch);
    *session->watch = (postgres_watch){scope, ingot_new_map(scope)};
    const ingot_status status = find_tables(connection, scope, is_published, &tables);
    for (size_t i = 0; i < tables.count; i++) {
        ingot_map_put(scope, session->watch->tables, tables.items[i]->table->sql, tables.items[i]);
    }
    if (status != INGOT_OK) {
        postgres_end_watch(session);
    }
    return status;
}

static ingot_status reveal_kept_staging(ingot_connection *connection, ingot_names *revealed)
{
    ingot_scope *scope = connection->scope;
    postgres_outlines kept = {0};
    INGOT_TRY(find_tables(connection, scope, is_kept_staging, &kept));
    for (size_t i = 0; i < kept.count; i++) {
        const ingot_relation *table = kept.items[i]->table;
        INGOT_TRY(ask(connection, postgres_reveal_statement(scope, table), NULL));
        INGOT_PUSH(scope, *revealed, table->identity);
    }
    return INGOT_OK;
}

/* Subscribers go by names, so they would keep the rows of the table that had this one's name. */
static bool took_anothers_name(const postgres_outline *before, const postgres_outline *after)
{
    return before != NULL && after->partition_by == NULL &&
           !ingot_equal(before->table->identity, after->table->identity);
}

static ingot_status judge_changes(ingot_connection *connection)
{
    ingot_scope *scope = connection->scope;
    const postgres_watch *watch = postgres_session_of(connection)->watch;
    const postgres_outline *first = NULL;
    postgres_outlines tables = {0};
    ingot_names revealed = {0};
    ingot_names ddl = {0};
    INGOT_TRY(reveal_kept_staging(connection, &revealed));
    INGOT_TRY(find_tables(connection, scope, "c.is_ours AND " POSTGRES_HAS_SLOT, &tables));
    for (size_t i = 0; i < tables.count; i++) {
        const postgres_outline *after = tables.items[i];
        const postgres_outline *before = ingot_map_get(scope, watch->tables, after->table->sql);
        if (after->publication == NULL) {
            continue;
        }
        first = ddl.count == 0 ? after : first;
        postgres_add_ddl(scope, before != NULL ? &before->columns : NULL, after, &ddl);
        if (took_anothers_name(before, after) &&
            !ingot_contains(&revealed, after->table->identity)) {
            INGOT_TRY(ask(connection, postgres_reveal_statement(scope, after->table), NULL));
        }
    }
    return first == NULL ? INGOT_OK
                         : postgres_require_ddl(connection, first->table, first->publication, &ddl);
}

static PGTransactionStatusType block_status(const ingot_connection *connection)
{
    return PQtransactionStatus(postgres_session_of(connection)->link);
}

static ingot_status finish_watch(ingot_connection *connection)
{
    const ingot_status status =
        block_status(connection) == PQTRANS_INTRANS ? judge_changes(connection) : INGOT_OK;
    postgres_end_watch(postgres_session_of(connection));
    return status;
}

static ingot_status run_judged(ingot_connection *connection, const ingot_statement *statement)
{
    INGOT_TRY(start_watch(connection));
    INGOT_TRY(run_one(connection, statement));
    return finish_watch(connection);
}

static ingot_status run_script(ingot_connection *connection, const char *sql)
{
    return run_one(connection, INGOT_MAKE(connection->scope, ingot_statement, .sql = sql,
                                          .flags = INGOT_SCRIPT));
}

/* A statement that cannot run in a block fails before it has done anything. It is then run again
 * outside one. */
static ingot_status run_in_own_block(ingot_connection *connection, const ingot_statement *statement)
{
    ingot_scope *scope = connection->scope;
    INGOT_TRY(run_script(connection, "BEGIN"));
    const ingot_status status = run_judged(connection, statement);
    if (status == INGOT_OK) {
        return run_script(connection, "COMMIT");
    }
    if (!postgres_forbids_block(scope)) {
        return status;
    }
    INGOT_TRY(postgres_rollback(connection));
    scope->error = NULL;
    return run_one(connection, statement);
}

static ingot_status run_definition(ingot_connection *connection, const ingot_statement *statement)
{
    if (block_status(connection) == PQTRANS_IDLE) {
        return run_in_own_block(connection, statement);
    }
    /* No COMMIT of ours will end a block that a script has opened. */
    if (!postgres_session_of(connection)->in_transaction) {
        return run_judged(connection, statement);
    }
    INGOT_TRY(start_watch(connection));
    return run_one(connection, statement);
}

static ingot_status run_watched(ingot_connection *connection, const ingot_statements *statements)
{
    const postgres_session *session = postgres_session_of(connection);
    ingot_statements batch = {0};
    for (size_t i = 0; i < statements->count; i++) {
        const ingot_statement *statement = statements->items[i];
        const reading read = read_statement(connection->scope, statement);
        const bool is_definition = read.may_define && !read.has_blocks;
        const bool commits = session->watch != NULL && ingot_equal(statement->sql, "COMMIT");
        if (is_definition || commits) {
            INGOT_TRY(postgres_execute(connection, &batch));
            INGOT_TRY(commits ? finish_watch(connection) : run_definition(connection, statement));
            batch = (ingot_statements){0};
        }
        if (!is_definition) {
            INGOT_PUSH(connection->scope, batch, statement);
        }
    }
    return postgres_execute(connection, &batch);
}

ingot_status postgres_execute_watched(ingot_connection *connection,
                                      const ingot_statements *statements)
{
    const postgres_session *session = postgres_session_of(connection);
    if (!session->publications.any) {
        return postgres_execute(connection, statements);
    }
    const ingot_status status = run_watched(connection, statements);
    if (status != INGOT_OK && status != INGOT_LOST && !session->in_transaction) {
        INGOT_TRY(postgres_rollback(connection));
    }
    return status;
}

/* Statements with POSTGRES_OWN are not watched, so that a swap costs no extra queries. A rename or
 * a drop that a plugin asks for must therefore start the watch itself. */
static ingot_status watch_from_here(ingot_connection *connection)
{
    if (!postgres_session_of(connection)->publications.any) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_flush(connection));
    return start_watch(connection);
}

ingot_status postgres_rename_watched(ingot_connection *connection, const ingot_relation *relation,
                                     const ingot_relation *to)
{
    INGOT_TRY(postgres_is_hidden(connection, relation, &(bool){false}));
    INGOT_TRY(watch_from_here(connection));
    return postgres_rename(connection, relation, to);
}

/* A partition's rows leave its parent with it, and subscribers do not learn of a DROP. */
static ingot_status empty_partition(ingot_connection *connection, const ingot_relation *table)
{
    postgres_coverage coverage;
    INGOT_TRY(postgres_find_coverage(connection, table, &coverage));
    if (!coverage.subscribed || !coverage.partition) {
        return INGOT_OK;
    }
    if (coverage.may_truncate) {
        POSTGRES_QUEUE(connection, "TRUNCATE %s", table->sql);
        return INGOT_OK;
    }
    const ingot_dml deletion = {.size = sizeof deletion, .kind = INGOT_DELETE, .target = table};
    return postgres_write_published(connection, &deletion, &(const ingot_rows *){NULL});
}

/* An older snapshot would find the parent without this partition's rows. Vacuum frees a table's
 * last page only once no snapshot can see a row there. */
static ingot_status spare_parents_readers(ingot_connection *connection, const ingot_relation *table)
{
    static const char holds_rows[] =
        "SELECT FROM pg_class WHERE oid = $1::oid\n"
        "  AND CASE WHEN relispartition THEN relkind = 'p' OR pg_relation_size(oid) > 0 END";
    const ingot_rows *found = POSTGRES_ASK(connection, holds_rows, table->identity);
    INGOT_TRY(ingot_flush(connection));
    return found->count > 0 ? postgres_require_no_old_snapshots(connection) : INGOT_OK;
}

/* A relation without an `identity` is a working table, which no subscriber has. */
ingot_status postgres_drop_watched(ingot_connection *connection, const ingot_relation *relation)
{
    if (relation->identity != NULL) {
        INGOT_TRY(spare_parents_readers(connection, relation));
        INGOT_TRY(postgres_warn_of_copies(connection, relation));
        INGOT_TRY(empty_partition(connection, relation));
        INGOT_TRY(watch_from_here(connection));
    }
    return postgres_drop(connection, relation);
}
