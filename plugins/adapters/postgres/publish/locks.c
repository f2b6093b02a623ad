/*
 * A reader locks a view before what the view reads. Locking in that same order cannot deadlock with
 * a reader of any one view; any other wait ends in a time-out of ours, and another attempt.
 */
#include "publish/locks.h"

#include "catalog/catalog.h"
#include "citus/session.h"
#include "readers/old_readers.h"
#include "wire/result.h"
#include "wire/transaction.h"

/* An autovacuum is asked to stop only once a wait has lasted until the deadlock check. */
static void outlast_vacuum(ingot_connection *connection)
{
    POSTGRES_QUEUE(connection, "SET LOCAL lock_timeout = %D",
                   postgres_session_of(connection)->deadlock_timeout_ms * 5 / 4);
}

void postgres_lock_staged(ingot_connection *connection, const ingot_relation *staged)
{
    const postgres_session *session = postgres_session_of(connection);
    if (staged->kind != INGOT_TABLE || session->citus || session->short_lock_timeout) {
        return;
    }
    outlast_vacuum(connection);
    POSTGRES_QUEUE(connection, "LOCK TABLE %s", staged->sql);
    postgres_end_short_lock_timeout(connection);
}

void postgres_wait_for_vacuum(ingot_connection *connection, const ingot_relation *relation)
{
    const postgres_session *session = postgres_session_of(connection);
    if (session->lock_failures == 0 ||
        (relation->kind != INGOT_TABLE && relation->kind != INGOT_NATIVE_VIEW)) {
        return;
    }
    outlast_vacuum(connection);
    POSTGRES_QUEUE(connection,
                   relation->kind == INGOT_TABLE ? "LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE"
                                                 : "ALTER MATERIALIZED VIEW %s RESET (ingot)",
                   relation->sql);
    postgres_limit_lock_waits(connection);
}

/*
 * LOCK will not do: on a view it also locks all that the view reads, and it does not hold off a
 * GRANT. Resetting an option that this kind of relation cannot have changes nothing, but takes the
 * lock and rewrites the catalog row, so that a GRANT is either seen by us or refused.
 */
static void lock_exclusively(ingot_connection *connection, const ingot_relation *relation)
{
    POSTGRES_QUEUE(connection, "ALTER %s IF EXISTS %s RESET (%s)", postgres_keyword(relation->kind),
                   relation->sql,
                   relation->kind == INGOT_VIEW ? "user_catalog_table" : "security_barrier");
}

void postgres_lock_with_views(ingot_connection *connection, const postgres_attachments *attached,
                              bool all_views)
{
    size_t direct = 0;
    for (size_t i = 0; i < attached->views.count; i++) {
        direct += attached->views.items[i]->direct;
    }
    citus_use_one_connection_per_node(connection);
    postgres_wait_for_vacuum(connection, attached->relation);
    for (size_t i = 0; i < attached->views.count; i++) {
        const postgres_view *view = attached->views.items[i];
        if (view->replaceable && (view->direct || direct > 1 || all_views)) {
            lock_exclusively(connection, view->relation);
        }
    }
    lock_exclusively(connection, attached->relation);
    postgres_confirm_attachments(connection, attached);
}

/* clang-format off */
static const char blockers_query[] =
    "WITH RECURSIVE involved (oid) AS (\n"
    "    SELECT " POSTGRES_RELATION_OID "\n"
    "    UNION\n"
    "    SELECT (SELECT ev_class FROM pg_rewrite WHERE oid = d.objid)\n"
    "    FROM involved JOIN pg_depend AS d ON d.refobjid = involved.oid\n"
    "    WHERE d.refclassid = 'pg_class'::regclass AND d.classid = 'pg_rewrite'::regclass\n"
    ")\n"
    "SELECT concat(coalesce('process ' || l.pid, 'a prepared transaction'),\n"
    "              ' (' || nullif(concat_ws(', ', 'role ' || a.usename,\n"
    "                  nullif(a.application_name, ''), a.state,\n"
    "                  'for ' || ceil(extract(epoch FROM now() - a.xact_start)) || 's'), '') || ')',\n"
    "              ' on ', string_agg(DISTINCT l.relation::regclass::text, ', '))\n"
    "FROM pg_locks AS l LEFT JOIN pg_stat_activity AS a USING (pid)\n"
    "WHERE l.granted AND l.relation IN (TABLE involved) AND l.pid IS DISTINCT FROM pg_backend_pid()\n"
    "  AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())\n"
    "GROUP BY l.pid, a.usename, a.application_name, a.state, a.xact_start\n"
    "ORDER BY a.xact_start, l.pid\n"
    "LIMIT 5";
/* clang-format on */

/* The others' queries are left out: they may hold what this run's readers should not see. */
ingot_status postgres_find_blockers(ingot_connection *connection, const ingot_relation *relation,
                                    const char **blockers)
{
    const ingot_rows *rows =
        POSTGRES_ASK(connection, blockers_query, relation->schema, relation->name);
    postgres_old_readers readers;
    INGOT_TRY(postgres_fetch_old_readers(connection, &readers));
    ingot_names holders = postgres_first_column(connection->scope, rows);
    if (holders.count == 0 && readers.dump != NULL) {
        INGOT_PUSH(connection->scope, holders,
                   ingot_format(connection->scope,
                                "process %s (pg_dump), whose dump it would break", readers.dump));
    }
    *blockers = holders.count == 0 ? NULL : ingot_join(connection->scope, &holders, "; ");
    return INGOT_OK;
}
