#include "change/keyless.h"

#include "catalog/names.h"
#include "change/freeze.h"
#include "change/locks.h"
#include "change/objects.h"
#include "change/write.h"
#include "citus/distribution.h"
#include "citus/header.h"
#include "readers/standbys.h"
#include "wire/query.h"

/* Rows count as few if a subscriber finds them in about the time that a reload would take, or if it
 * compares so few pairs of rows that it is done in seconds. */
enum { FEW_ROWS = 200, FEW_COMPARISONS = 100 * 1000 * 1000 };

/* A partitioned table's own setting counts where its partitions are published under its name. */
static const char identity_sql[] =
    "SELECT format('ALTER TABLE %%s REPLICA IDENTITY %s', oid::regclass) FROM pg_class AS c\n"
    "WHERE oid = ANY (%L::regclass || ARRAY(SELECT relid FROM pg_partition_tree(%L)))\n"
    "  AND relkind IN ('r', 'p') AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')\n"
    "  AND NOT EXISTS (SELECT FROM pg_index\n"
    "                  WHERE indrelid = c.oid AND indisprimary AND indimmediate)";

/* NOTHING makes the server refuse a DELETE that would halt a subscriber, even once a hook has added
 * a key that the subscriber lacks. */
static void queue_identity(ingot_connection *connection, const ingot_relation *table,
                           const postgres_coverage *coverage)
{
    postgres_wait_for_vacuum(connection, table);
    postgres_queue_generated(connection, ingot_sql(connection->scope, identity_sql,
                                                   coverage->comparable ? "FULL" : "NOTHING",
                                                   table->sql, table->sql));
}

ingot_status postgres_give_identity(ingot_connection *connection, const ingot_relation *table)
{
    postgres_coverage coverage;
    INGOT_TRY(postgres_find_coverage(connection, table, &coverage));
    if (coverage.undecided) {
        queue_identity(connection, table, &coverage);
    }
    return INGOT_OK;
}

ingot_status postgres_ready_replication(ingot_connection *connection, const ingot_relation *table)
{
    postgres_coverage coverage;
    INGOT_TRY(postgres_find_coverage(connection, table, &coverage));
    if (!coverage.undecided) {
        return INGOT_OK;
    }
    INGOT_TRY(postgres_await_standbys(connection));
    INGOT_TRY(ingot_connection_begin(connection, INGOT_IMPATIENT));
    queue_identity(connection, table, &coverage);
    return ingot_connection_commit(connection);
}

static ingot_status count_rows(ingot_connection *connection, const char *query, int64_t *count)
{
    const ingot_rows *rows = NULL;
    INGOT_TRY(ingot_query(connection, query, &rows));
    *count = postgres_integer(rows, 0, 0);
    return INGOT_OK;
}

static bool are_few(int64_t going, int64_t total)
{
    return going <= FEW_ROWS || going <= FEW_COMPARISONS / total;
}

static const char *remedy(ingot_scope *scope, const ingot_relation *table)
{
    return ingot_sql(scope,
                     "give it a primary key, on each subscriber first, and run: ALTER TABLE %s "
                     "REPLICA IDENTITY DEFAULT",
                     table->sql);
}

static ingot_status resort_to_truncate(ingot_connection *connection, const ingot_relation *table,
                                       const postgres_coverage *coverage)
{
    ingot_scope *scope = connection->scope;
    if (coverage->may_truncate) {
        ingot_connection_log(connection, INGOT_LOG_NOTICE,
                             "readers wait while %s is truncated and filled, because it is "
                             "published without a replica identity that suits this change: %s",
                             ingot_display(scope, table), remedy(scope, table));
        return INGOT_OK;
    }
    ingot_fail(scope, "no_replica_identity",
               "subscribers of publication \"%s\" could not follow this change to %s",
               coverage->publication, ingot_display(scope, table));
    ingot_detail(scope,
                 "They can find its rows neither by a key nor by their values, and the table "
                 "cannot be truncated in a way that reaches them.");
    return ingot_hint(scope, "%s", remedy(scope, table));
}

ingot_status postgres_choose_removal(ingot_connection *connection, const ingot_relation *table,
                                     const postgres_coverage *coverage, const char *going,
                                     postgres_removal *removal)
{
    const bool findable = coverage->full && coverage->comparable;
    *removal = POSTGRES_BY_ROW;
    if (!coverage->keyless || (coverage->full && !coverage->subscribed) ||
        (findable && !coverage->may_truncate)) {
        return INGOT_OK;
    }
    int64_t total = 0;
    INGOT_TRY(count_rows(
        connection, ingot_sql(connection->scope, "SELECT count(*) FROM %s", table->sql), &total));
    int64_t count = total;
    if (going != NULL && !(findable && are_few(total, total))) {
        INGOT_TRY(count_rows(connection, going, &count));
    }
    if (count == 0 && !coverage->full) {
        *removal = POSTGRES_NO_REMOVAL;
    } else if (count > 0 && !(findable && (total == 0 || are_few(count, total)))) {
        *removal = POSTGRES_BY_TRUNCATE;
        return resort_to_truncate(connection, table, coverage);
    }
    return INGOT_OK;
}

/* The statement runs on a copy that no publication sees, whose rows then replace the table's. */
static ingot_status write_through_copy(ingot_connection *connection, const ingot_dml *dml,
                                       const ingot_rows **result)
{
    static const char stored_query[] =
        "SELECT attname FROM pg_attribute\n"
        "WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''";
    ingot_scope *scope = connection->scope;
    const ingot_relation *table = dml->target;
    ingot_relation *copy = ingot_new_relation(scope, table->schema,
                                              postgres_interim_name(scope, table->name, "writing"));
    copy->kind = INGOT_TABLE;
    copy->columns = table->columns;
    ingot_dml redirected = *dml;
    redirected.target = copy;

    POSTGRES_QUEUE(connection, "LOCK TABLE %s IN EXCLUSIVE MODE", table->sql);
    const ingot_rows *stored = POSTGRES_ASK(connection, stored_query, table->sql);
    INGOT_TRY(ingot_flush(connection));
    const ingot_names columns = postgres_first_column(scope, stored);
    POSTGRES_QUEUE(connection,
                   "CREATE UNLOGGED TABLE %s (LIKE %s INCLUDING DEFAULTS INCLUDING GENERATED) "
                   "USING heap",
                   copy->sql, table->sql);
    POSTGRES_QUEUE(connection, "INSERT INTO %s (%N) SELECT %N FROM %s", copy->sql, &columns,
                   &columns, table->sql);
    POSTGRES_QUEUE(connection, "ANALYZE %s", copy->sql);
    INGOT_TRY(postgres_write(connection, &redirected, result));

    postgres_wait_for_vacuum(connection, table);
    INGOT_TRY(postgres_load_frozen(connection, table, copy, &columns));
    postgres_session_of(connection)->reloaded = ingot_hash(scope, table->sql);
    return postgres_drop(connection, copy);
}

/* The statement is known to delete and update nothing, so only the insertions of a merge are left
 * to do. */
static ingot_status write_insertions(ingot_connection *connection, const ingot_dml *dml,
                                     const ingot_rows **result)
{
    if (dml->kind != INGOT_MERGE) {
        *result = INGOT_MAKE(connection->scope, ingot_rows, .affected = 0);
        return INGOT_OK;
    }
    ingot_dml insertions = *dml;
    insertions.update_columns = (ingot_names){0};
    return postgres_write(connection, &insertions, result);
}

/* A table that is not Ingot's keeps its replica identity, and the server's error tells its owner
 * what it needs. */
ingot_status postgres_write_published(ingot_connection *connection, const ingot_dml *dml,
                                      const ingot_rows **result)
{
    /* An older snapshot sees reloaded rows, and must not see them without this write's. */
    if (postgres_session_of(connection)->reloaded ==
        ingot_hash(connection->scope, dml->target->sql)) {
        return write_through_copy(connection, dml, result);
    }

    const bool only_inserts =
        dml->kind == INGOT_INSERT || (dml->kind == INGOT_MERGE && dml->update_columns.count == 0);
    postgres_coverage coverage = {0};
    postgres_removal removal = POSTGRES_BY_ROW;
    if (!only_inserts && !citus_is_on_workers(citus_distribution_of(dml->target))) {
        INGOT_TRY(postgres_find_coverage(connection, dml->target, &coverage));
    }
    if (coverage.keyless && !coverage.undecided) {
        coverage.may_truncate &= coverage.plain;
        INGOT_TRY(postgres_choose_removal(connection, dml->target, &coverage,
                                          postgres_count_touched(connection->scope, dml),
                                          &removal));
    }
    if (removal == POSTGRES_BY_ROW) {
        return postgres_write(connection, dml, result);
    }
    return (removal == POSTGRES_BY_TRUNCATE ? write_through_copy : write_insertions)(connection,
                                                                                     dml, result);
}
