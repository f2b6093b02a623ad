#include "publish/publish_view.h"

#include "catalog/attachments.h"
#include "catalog/catalog.h"
#include "catalog/names.h"
#include "catalog/shape.h"
#include "change/locks.h"
#include "change/objects.h"
#include "change/privileges.h"
#include "citus/limits.h"
#include "publish/views.h"
#include "readers/dumps.h"
#include "replication/ddl.h"
#include "wire/error.h"
#include "wire/query.h"

/*
 * The same SQL can mean something else than it did, as when a table under its * has a new column.
 * So the server binds it again, as a trial view that is never committed. Unlike replacing the real
 * one, that waits for no reader and for no disk.
 */
ingot_status postgres_view_is_current(ingot_connection *connection,
                                      const ingot_publication *publication, bool *current)
{
    ingot_scope *scope = connection->scope;
    const ingot_relation *view = publication->destination;
    *current = false;
    if (view->kind != INGOT_VIEW || !publication->copy_grants || connection->depth > 0 ||
        !citus_allows_trial_views(connection)) {
        return INGOT_OK;
    }
    const char *trial =
        ingot_sql(scope, "%I.%I", view->schema, postgres_interim_name(scope, view->name, "trial"));
    INGOT_TRY(ingot_connection_begin(connection, INGOT_IMPATIENT));
    POSTGRES_QUEUE(connection, "CREATE VIEW %s AS %Q", trial, publication->staged->query);
    const ingot_rows *same = POSTGRES_ASK(
        connection, "SELECT pg_get_viewdef($1::regclass) = pg_get_viewdef($2::regclass)", trial,
        view->sql);
    /* Sent with the rest, it leaves the host's own rollback nothing to send. */
    const ingot_status status = ingot_execute(connection, "ROLLBACK");
    ingot_connection_rollback(connection);
    if (status == INGOT_LOST || status == INGOT_CANCELLED) {
        return status;
    }
    *current = status == INGOT_OK && postgres_boolean(same, 0, 0);
    scope->error = NULL;
    return INGOT_OK;
}

/* A dump takes a view's present definition, but restores it in the order that the old one needed,
 * and without any object that is newer than the dump. */
static const char needs_query[] =
    "SELECT format('%s %s %s', refclassid, refobjid, refobjsubid) FROM pg_depend\n"
    "WHERE classid = 'pg_rewrite'::regclass\n"
    "  AND objid IN (SELECT oid FROM pg_rewrite WHERE ev_class = to_regclass($1))";

static bool needs_more(ingot_scope *scope, const ingot_rows *before, const ingot_rows *after)
{
    const ingot_names old = postgres_first_column(scope, before);
    const ingot_names new = postgres_first_column(scope, after);
    return postgres_names_without(scope, &new, &old).count > 0;
}

/* CREATE OR REPLACE keeps all that is attached to a view, except its options. The first statement
 * changes nothing, and keeps anyone else from changing them in between. */
static ingot_status redefine_view(ingot_connection *connection,
                                  const ingot_publication *publication)
{
    const ingot_relation *view = publication->destination;
    INGOT_TRY(ingot_connection_begin(connection, 0));
    POSTGRES_QUEUE(connection, "ALTER VIEW IF EXISTS %s RESET (ingot)", view->sql);
    const ingot_rows *old = POSTGRES_ASK(
        connection,
        "SELECT " POSTGRES_OPTIONS("c") " FROM pg_class AS c WHERE oid = " POSTGRES_RELATION_OID,
        view->schema, view->name);
    const ingot_rows *before = POSTGRES_ASK(connection, needs_query, view->sql);
    POSTGRES_QUEUE(connection, "CREATE OR REPLACE VIEW %s AS %Q", view->sql,
                   publication->staged->query);
    const ingot_rows *after = POSTGRES_ASK(connection, needs_query, view->sql);
    INGOT_TRY(ingot_connection_commit(connection));

    if (old->count > 0 && needs_more(connection->scope, before, after)) {
        postgres_protect_dumps(connection, NULL);
    }
    if (old->count > 0 && ingot_cell(old, 0, 0) != NULL) {
        POSTGRES_QUEUE(connection, "ALTER VIEW %s SET (%s)", view->sql, ingot_cell(old, 0, 0));
    }
    if (old->count > 0 && !publication->copy_grants) {
        postgres_reset_privileges(connection, view);
    }
    return INGOT_OK;
}

static ingot_status replace_by_view(ingot_connection *connection,
                                    const ingot_publication *publication,
                                    const postgres_attachments *attached, ingot_names *warnings)
{
    postgres_rebinding *rebinding = NULL;
    INGOT_TRY(postgres_check_replaceable(connection->scope, attached));
    INGOT_TRY(postgres_warn_of_copies(connection, attached->relation));
    postgres_protect_dumps(connection, NULL);
    postgres_lock_with_views(connection, attached, true);
    INGOT_TRY(
        postgres_start_rebinding(connection, attached, NULL, publication->dependents, &rebinding));
    const ingot_relation *aside = postgres_set_aside(connection, attached->relation);
    INGOT_TRY(postgres_create_view_in_place(connection, attached, publication->staged->query,
                                            publication->copy_grants, warnings));
    INGOT_TRY(postgres_finish_rebinding(rebinding, warnings));
    return postgres_drop(connection, aside);
}

ingot_status postgres_publish_view(ingot_connection *connection,
                                   const ingot_publication *publication, bool is_new,
                                   ingot_names *warnings)
{
    ingot_scope *scope = connection->scope;
    const ingot_relation *destination = publication->destination;

    if (is_new) {
        postgres_confirm_absence(connection, destination);
        POSTGRES_QUEUE(connection, "CREATE VIEW %s AS %Q", destination->sql,
                       publication->staged->query);
        return INGOT_OK;
    }
    if (destination->kind == INGOT_ABSENT || destination->kind == INGOT_VIEW) {
        const ingot_status status = redefine_view(connection, publication);
        const bool other_kind = postgres_failed_with(scope, SQLSTATE_WRONG_OBJECT_TYPE);
        if (status != INGOT_FAILED ||
            !(other_kind || postgres_view_must_be_recreated(connection))) {
            return status;
        }
        scope->error = NULL;
    }
    postgres_attachments attached;
    INGOT_TRY(postgres_fetch_attachments(connection, destination, &attached));
    if (attached.relation->kind == INGOT_ABSENT) {
        return redefine_view(connection, publication);
    }
    return replace_by_view(connection, publication, &attached, warnings);
}
