/*
 * `prepare` surveys the destination, chooses between a swap and a refill, and does all that reads
 * rows. A swap then only touches the catalog:
 *
 *   1. Lock the views, then the destination, and confirm that the survey still holds.
 *   2. Rename the old relation away, and the staged one into its place.
 *   3. Define the views anew, so that they read the new relation.
 *   4. Drop the old one, and give the new one its index names, owner, grants and comments.
 *
 * When no view needs care, all four travel with the host's COMMIT, so readers wait for the server
 * and never for the network. A failed attempt is followed by a new survey.
 */
#include "publish.h"

#include "alter.h"
#include "catalog.h"
#include "cluster.h"
#include "error.h"
#include "legacy.h"
#include "locks.h"
#include "objects.h"
#include "privileges.h"
#include "publish_view.h"
#include "refill.h"
#include "result.h"
#include "shape.h"
#include "snapshots.h"
#include "stage.h"
#include "transaction.h"
#include "views.h"

/* Up to this many rows, a table is analyzed in the publishing transaction, to save a round trip. */
enum { FEW_ROWS = 10000 };

/* A refill costs time and dead rows, which only a small table is asked to bear for an old snapshot.
 */
#define SMALL_TABLES "64MB" /* the old and the new together */

/* The publication's `adapter_data`. */
typedef struct promotion {
    bool is_current; /* a view that needs no replacing */
    bool surveyed;   /* since the last attempt */
    postgres_survey survey;
    postgres_shape shape;
    postgres_distribution old_distribution;
    postgres_distribution new_distribution;
    bool spares_snapshots;   /* refill if that can be done, for the sake of an older snapshot */
    bool views_resist;       /* an attempt could not point them at the new table */
    const char *exposed;     /* the process that holds one */
    postgres_steps equipped; /* what the staged relation has had, and keeps after a rollback */
    bool analyzed;
    ingot_names logged;
} promotion;

static promotion *promotion_of(ingot_scope *scope, ingot_publication *publication)
{
    if (publication->adapter_data == NULL) {
        publication->adapter_data = INGOT_NEW(scope, promotion);
    }
    return publication->adapter_data;
}

static ingot_status survey_destination(ingot_connection *connection,
                                       const ingot_publication *publication, promotion *plan)
{
    const ingot_relation *destination = publication->destination;
    const ingot_rows *facts = postgres_queue_brief_survey(connection, destination);
    const ingot_rows *shape = postgres_queue_shape(connection, publication->staged, destination);
    const ingot_rows *old = postgres_queue_distribution(connection, destination);
    const ingot_rows *new = postgres_queue_distribution(connection, publication->staged);
    INGOT_TRY(ingot_flush(connection));
    plan->old_distribution = postgres_read_distribution(old);
    plan->new_distribution = postgres_read_distribution(new);
    plan->shape = postgres_read_shape(connection->scope, shape);
    INGOT_TRY(postgres_finish_brief_survey(connection, destination, facts, &plan->survey));
    plan->surveyed = true;
    return INGOT_OK;
}

static bool should_refill(const ingot_publication *publication, const promotion *plan)
{
    const postgres_shape *shape = &plan->shape;
    if (plan->survey.relation->kind != INGOT_TABLE || publication->staged->kind != INGOT_TABLE) {
        return false;
    }
    if (publication->keep_object || postgres_must_stay(&plan->survey)) {
        return true;
    }
    return (plan->spares_snapshots || plan->views_resist) && !shape->reordered &&
           shape->added.count + shape->removed.count + shape->retyped.count == 0;
}

static postgres_legacy draw_up_legacy(ingot_scope *scope, const ingot_publication *publication,
                                      const promotion *plan)
{
    const postgres_heir heir = {publication->staged,      plan->shape.columns,
                                publication->copy_grants, publication->drop_indexes,
                                publication->indexes,     plan->new_distribution};
    return postgres_draw_up_legacy(scope, &plan->survey, &heir);
}

/* Rows that were staged in a transaction that is still open are newer than every snapshot. */
static ingot_status consider_snapshots(ingot_connection *connection,
                                       const ingot_publication *publication, promotion *plan,
                                       bool any_older)
{
    /* No snapshot spans the nodes of a cluster, so there is none to spare. */
    if (postgres_is_spread(&plan->old_distribution) ||
        postgres_is_spread(&plan->new_distribution)) {
        return INGOT_OK;
    }
    if (any_older) {
        INGOT_TRY(postgres_outwait_snapshots(connection, &plan->exposed));
    }
    if ((plan->exposed == NULL && connection->depth == 0) ||
        plan->survey.relation->kind != INGOT_TABLE) {
        return INGOT_OK;
    }
    const ingot_rows *small = POSTGRES_ASK(
        connection,
        "SELECT pg_table_size(oid) + pg_table_size($2) <= pg_size_bytes('" SMALL_TABLES "')\n"
        "       AND relkind = 'r'\n"
        "FROM pg_class WHERE oid = $1::regclass",
        publication->staged->sql, plan->survey.relation->identity);
    INGOT_TRY(ingot_flush(connection));
    plan->spares_snapshots = postgres_boolean(small, 0, 0);
    return INGOT_OK;
}

static bool is_known_to_be_new(const ingot_connection *connection,
                               const ingot_relation *destination)
{
    return destination->kind == INGOT_ABSENT && postgres_session_of(connection)->destination_is_new;
}

/* Reading an index's definition waits for whoever has the table locked, and must not wait long. */
static ingot_status survey_first(ingot_connection *connection, const ingot_publication *publication,
                                 promotion *plan)
{
    const ingot_relation *destination = publication->destination;
    /* On Citus the survey also tells how the staged table is spread. */
    if (is_known_to_be_new(connection, destination) && !postgres_session_of(connection)->citus) {
        plan->survey.relation =
            ingot_new_relation(connection->scope, destination->schema, destination->name);
        plan->surveyed = true;
        return INGOT_OK;
    }
    /* The setting ends with the pipeline, which is a transaction of its own. */
    if (connection->depth == 0) {
        postgres_limit_lock_waits(connection);
    }
    const ingot_rows *older = postgres_queue_snapshot_check(connection);
    const ingot_status status = survey_destination(connection, publication, plan);
    if (status == INGOT_RETRY && connection->depth == 0) {
        connection->scope->error = NULL;
        return postgres_outwait_snapshots(connection, &plan->exposed);
    }
    INGOT_TRY(status);
    if (plan->survey.relation->kind == INGOT_ABSENT || should_refill(publication, plan)) {
        return INGOT_OK;
    }
    return consider_snapshots(connection, publication, plan, older->count > 0);
}

ingot_status postgres_prepare(ingot_connection *connection, ingot_publication *publication)
{
    const ingot_relation *staged = publication->staged;
    promotion *plan = promotion_of(connection->scope, publication);
    postgres_session_of(connection)->views_resist = false;
    if (staged->kind == INGOT_QUERY) {
        return postgres_view_is_current(connection, publication, &plan->is_current);
    }
    INGOT_TRY(survey_first(connection, publication, plan));
    if (!plan->surveyed || should_refill(publication, plan)) {
        return INGOT_OK;
    }
    const postgres_legacy legacy = draw_up_legacy(connection->scope, publication, plan);
    const bool few_rows = staged->rows >= 0 && staged->rows <= FEW_ROWS;
    /* On Citus, work on shards in parallel rules out a later change to a view in its transaction.
     */
    if (few_rows && legacy.beforehand.count == 0 && !postgres_session_of(connection)->citus) {
        return INGOT_OK;
    }

    /* This commit flushes a large table's log, which the swap's would otherwise do under its locks.
     */
    INGOT_TRY(ingot_connection_begin(connection, few_rows ? INGOT_TRANSIENT : 0));
    const ingot_status status = postgres_equip_heir(connection, &legacy, &plan->equipped);
    if (status == INGOT_OK) {
        postgres_analyze(connection, staged, staged->rows, &plan->new_distribution);
    }
    INGOT_TRY(ingot_connection_end(connection, status));
    plan->equipped = legacy.beforehand;
    plan->analyzed = true;
    return INGOT_OK;
}

/* A refill keeps the table where it lies. */
static ingot_status check_same_distribution(ingot_scope *scope, const promotion *plan)
{
    const postgres_distribution *old = &plan->old_distribution;
    const postgres_distribution *new = &plan->new_distribution;
    if (old->replicated == new->replicated && ingot_equal(old->column, new->column) &&
        (old->column == NULL || ingot_equal(old->group, new->group))) {
        return INGOT_OK;
    }
    const char *pins = postgres_name_pins(scope, &plan->survey, true);
    ingot_fail(scope, "cannot_replace",
               "a new distribution needs a new table, and %s must stay to keep %s",
               ingot_display(scope, plan->survey.relation), pins != NULL ? pins : "what reads it");
    return ingot_hint(scope,
                      "keep its distribution as it was, or change it with Citus's own functions");
}

static ingot_status swap(ingot_connection *connection, const ingot_publication *publication,
                         const promotion *plan, ingot_names *warnings)
{
    const postgres_survey *survey = &plan->survey;
    const ingot_relation *old = survey->relation;
    const ingot_names changed =
        postgres_changed_columns(connection->scope, &plan->shape.removed, &plan->shape.retyped);
    /* Citus copies a view to the workers if they have all that it reads. */
    const bool leaves_workers =
        (postgres_is_spread(&plan->old_distribution) ||
         (old->kind == INGOT_VIEW && postgres_session_of(connection)->citus)) &&
        !postgres_is_spread(&plan->new_distribution);
    const bool careful = leaves_workers || plan->views_resist ||
                         postgres_views_need_care(survey, &changed, publication->dependents);
    postgres_rebinding *rebinding = NULL;

    if (!careful) {
        postgres_warm_up_views(connection, survey);
    }
    postgres_lock_surveyed(connection, survey, careful);
    if (survey->views.count == 0) {
        postgres_drop(connection, old);
        return postgres_rename(connection, publication->staged, old);
    }
    if (careful) {
        INGOT_TRY(postgres_start_rebinding(connection, survey, NULL, publication->dependents,
                                           &rebinding));
    } else {
        postgres_remember_views(connection, survey);
    }
    const ingot_relation *aside = postgres_set_aside(connection, old);
    postgres_rename(connection, publication->staged, old);
    if (careful) {
        INGOT_TRY(postgres_finish_rebinding(rebinding, warnings));
    } else {
        postgres_repoint_views(connection, survey);
    }
    return postgres_drop(connection, aside);
}

static ingot_status publish_stored(ingot_connection *connection,
                                   const ingot_publication *publication, promotion *plan,
                                   ingot_names *warnings)
{
    ingot_scope *scope = connection->scope;
    const ingot_relation *staged = publication->staged;
    if (!plan->surveyed) {
        INGOT_TRY(survey_destination(connection, publication, plan));
    }
    plan->surveyed = false;
    plan->views_resist = postgres_session_of(connection)->views_resist;
    if (should_refill(publication, plan)) {
        INGOT_TRY(check_same_distribution(scope, plan));
        return postgres_refill(connection, publication, &plan->new_distribution, warnings);
    }
    const ingot_relation *destination = plan->survey.relation;
    const postgres_legacy legacy = draw_up_legacy(scope, publication, plan);
    INGOT_TRY(postgres_check_replaceable(scope, &plan->survey));
    INGOT_TRY(postgres_check_storable(scope, &plan->survey));

    postgres_allow_long_name(connection, destination->name);
    postgres_outwait_vacuum(connection, staged);
    INGOT_TRY(postgres_equip_heir(connection, &legacy, &plan->equipped));
    if (!plan->analyzed) {
        postgres_analyze(connection, staged, staged->rows, &plan->new_distribution);
    }
    *warnings = legacy.losses;
    if (destination->kind == INGOT_ABSENT) {
        postgres_confirm_absence(connection, destination);
        postgres_rename(connection, staged, destination);
    } else {
        INGOT_TRY(swap(connection, publication, plan, warnings));
    }
    postgres_queue_all(connection, &legacy.afterwards);
    if (destination->kind == INGOT_ABSENT || !publication->copy_grants) {
        postgres_grant_defaults(connection, destination);
    }
    if (plan->exposed != NULL) {
        INGOT_PUSH(
            scope, *warnings,
            ingot_format(scope,
                         "the transaction of process %s is older than the new rows: if it is "
                         "REPEATABLE READ or SERIALIZABLE, it will find %s empty",
                         plan->exposed, ingot_display(scope, destination)));
    }
    return INGOT_OK;
}

ingot_status postgres_publish(ingot_connection *connection, ingot_publication *publication)
{
    ingot_scope *scope = connection->scope;
    promotion *plan = promotion_of(scope, publication);
    ingot_names warnings = {0};
    const bool is_new = is_known_to_be_new(connection, publication->destination);
    postgres_session_of(connection)->destination_is_new = false;
    if (plan->is_current) {
        return INGOT_OK;
    }

    postgres_start_impatience(connection);
    INGOT_TRY(publication->staged->kind == INGOT_QUERY
                  ? postgres_publish_view(connection, publication, is_new, &warnings)
                  : publish_stored(connection, publication, plan, &warnings));
    postgres_end_impatience(connection);

    /* A warning tells of something done, so it waits until the server has done it. */
    warnings = postgres_names_without(scope, &warnings, &plan->logged);
    if (warnings.count > 0) {
        INGOT_TRY(ingot_flush(connection));
        postgres_log_warnings(connection, &warnings);
    }
    for (size_t i = 0; i < warnings.count; i++) {
        INGOT_PUSH(scope, plan->logged, warnings.items[i]);
    }
    return INGOT_OK;
}

ingot_status postgres_refresh_native_view(ingot_connection *connection, const ingot_relation *view)
{
    static const char may_go_concurrently[] =
        "SELECT FROM pg_index AS i JOIN pg_class AS c ON c.oid = i.indrelid\n"
        "WHERE c.oid = $1::regclass AND c.relispopulated AND i.indisunique AND i.indisvalid\n"
        "  AND i.indpred IS NULL AND i.indexprs IS NULL";
    const ingot_rows *keys = POSTGRES_ASK(connection, may_go_concurrently, view->sql);
    INGOT_TRY(ingot_flush(connection));
    postgres_outwait_vacuum(connection, view);
    POSTGRES_QUEUE(connection, "REFRESH MATERIALIZED VIEW %s%s",
                   keys->count > 0 ? "CONCURRENTLY " : "", view->sql);
    return INGOT_OK;
}
