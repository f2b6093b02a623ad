/*
 * A reader locks a view before what the view reads. Locking in that same order cannot deadlock with
 * a reader of any one view; any other wait ends in a time-out of ours, and another attempt.
 */
#include "change/locks.h"

#include "catalog/catalog.h"
#include "change/lock_timeout.h"
#include "citus/limits.h"
#include "citus/session.h"
#include "wire/query.h"

static void outlast_vacuum(ingot_connection *connection)
{
    POSTGRES_QUEUE(connection, "SET LOCAL lock_timeout = %D",
                   postgres_vacuum_wait_ms(postgres_session_of(connection)));
}

void postgres_lock_staged(ingot_connection *connection, const ingot_relation *staged)
{
    const postgres_session *session = postgres_session_of(connection);
    if (staged->kind != INGOT_TABLE || !citus_keeps_staging_local(connection) ||
        session->short_lock_timeout) {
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
