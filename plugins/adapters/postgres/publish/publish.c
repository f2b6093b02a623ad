/*
 * `prepare` reads the destination's attachments, chooses a method (method.h), and does all
 * the work that reads rows. A swap then only touches the catalog:
 *
 *   1. Lock the views, then the destination, and confirm that its attachments are unchanged.
 *   2. Rename the old relation away, and the staged one into its place.
 *   3. Define the views anew, so that they read the new relation.
 *   4. Drop the old one, and give the new one its index names, owner, grants and comments.
 *
 * Unless views need rebinding, all four travel with the host's COMMIT, so readers wait for the
 * server and never for the network. A failed attempt is followed by a new reading, and a new
 * choice.
 */
#include "publish/publish.h"

#include "catalog/attachments.h"
#include "catalog/shape.h"
#include "change/freeze.h"
#include "change/keyless.h"
#include "change/lock_timeout.h"
#include "change/locks.h"
#include "change/objects.h"
#include "change/privileges.h"
#include "change/stage.h"
#include "citus/distribution.h"
#include "citus/limits.h"
#include "citus/session.h"
#include "publish/alter.h"
#include "publish/carry_over.h"
#include "publish/method.h"
#include "publish/publish_view.h"
#include "publish/refill.h"
#include "publish/views.h"
#include "readers/dumps.h"
#include "readers/old_readers.h"
#include "replication/ddl.h"
#include "replication/unlogged.h"
#include "wire/error.h"
#include "wire/query.h"

/* Up to this many rows, a table is analyzed in the publishing transaction, to save a round trip. */
enum { FEW_ROWS = 10000 };

/* Readers that keep a swap from its locks for this long may do so for ever. */
enum { LONGEST_SWAP_WAIT_MS = 2000 };

/* The publication's `adapter_data`. */
typedef struct promotion {
    bool is_current;        /* a view that needs no replacing */
    bool has_choice;        /* since the last attempt */
    bool readers_unchecked; /* the choice relies on the claim's search for old readers */
    bool hidden;            /* the staged table is unlogged only to keep it from a publication */
    postgres_situation facts;
    postgres_choice choice;
    int64_t first_attempt_ms;
    int64_t lock_failures; /* the session's, at that attempt */
    /* The work that has been committed on the staged relation, and so survives a failed attempt. */
    postgres_steps steps_done;
    bool frozen;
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

static ingot_status choose(ingot_connection *connection, const ingot_publication *publication,
                           promotion *plan)
{
    const ingot_relation *destination = publication->destination;
    postgres_situation *facts = &plan->facts;
    const ingot_rows *reader_rows = postgres_queue_old_readers(connection);
    const ingot_rows *attached = postgres_queue_likely_attachments(connection, destination);
    const ingot_rows *shape = postgres_queue_shape(connection, publication->staged, destination);
    const ingot_rows *old = citus_queue_distribution(connection, destination);
    const ingot_rows *new = citus_queue_distribution(connection, publication->staged);
    INGOT_TRY(ingot_flush(connection));
    facts->kind = publication->staged->kind;
    facts->keep_object = publication->keep_object;
    facts->readers = postgres_read_old_readers(connection, reader_rows);
    facts->old_distribution = citus_read_distribution(old);
    facts->new_distribution = citus_read_distribution(new);
    facts->shape = postgres_read_shape(connection->scope, shape);
    INGOT_TRY(
        postgres_finish_likely_attachments(connection, destination, attached, &facts->attached));
    INGOT_TRY(postgres_complete_situation(connection, publication->staged, facts));
    plan->choice = postgres_choose_method(connection->scope, facts);
    plan->has_choice = true;
    plan->readers_unchecked = false;
    return INGOT_OK;
}

static postgres_carry_over plan_carry_over(ingot_scope *scope, const ingot_publication *publication,
                                           const promotion *plan)
{
    const postgres_replacement replacement = {
        publication->staged,       plan->facts.shape.columns, publication->copy_grants,
        publication->drop_indexes, publication->indexes,      plan->facts.new_distribution};
    return postgres_plan_carry_over(scope, &plan->facts.attached, &replacement);
}

static bool is_known_to_be_new(const ingot_connection *connection,
                               const ingot_relation *destination)
{
    return destination->kind == INGOT_ABSENT && postgres_session_of(connection)->destination_is_new;
}

/* If a lock keeps `prepare` from some work, that work is left to `publish`, which the host
 * retries. */
static ingot_status leave_if_locked(ingot_connection *connection, ingot_status status)
{
    if (status != INGOT_RETRY) {
        return status;
    }
    connection->scope->error = NULL;
    return INGOT_OK;
}

/* Reading an index's definition waits for whoever has the table locked, and must not wait long. */
static ingot_status choose_first(ingot_connection *connection, const ingot_publication *publication,
                                 promotion *plan)
{
    const postgres_session *session = postgres_session_of(connection);
    const ingot_relation *destination = publication->destination;
    /* A new destination has nothing attached, so there may be no need to ask the server. */
    if (is_known_to_be_new(connection, destination) && citus_keeps_staging_local(connection) &&
        !session->saw_old_readers && !session->publications.any) {
        plan->facts.attached.relation =
            ingot_new_relation(connection->scope, destination->schema, destination->name);
        plan->choice = postgres_choose_method(connection->scope, &plan->facts);
        plan->has_choice = plan->readers_unchecked = true;
        return INGOT_OK;
    }
    if (connection->depth > 0) {
        return choose(connection, publication, plan);
    }
    /* The setting ends with the pipeline, which is a transaction of its own. */
    postgres_limit_lock_waits(connection);
    return leave_if_locked(connection, choose(connection, publication, plan));
}

/* A native view's rows are frozen as they are staged. */
static bool awaits_freezing(const ingot_publication *publication, const promotion *plan)
{
    return plan->choice.method == POSTGRES_FROZEN_SWAP && !plan->frozen &&
           publication->staged->kind == INGOT_TABLE;
}

static ingot_status freeze_early(ingot_connection *connection, const ingot_relation *staged,
                                 promotion *plan)
{
    INGOT_TRY(ingot_connection_begin(connection, 0));
    postgres_lock_staged(connection, staged);
    const ingot_status status =
        ingot_connection_end(connection, postgres_freeze(connection, staged));
    plan->frozen = status == INGOT_OK;
    return leave_if_locked(connection, status);
}

static ingot_status run_early_steps(ingot_connection *connection,
                                    const ingot_publication *publication, promotion *plan)
{
    const ingot_relation *staged = publication->staged;
    const postgres_carry_over carried = plan_carry_over(connection->scope, publication, plan);
    const bool few_rows = staged->rows >= 0 && staged->rows <= FEW_ROWS;
    if (few_rows && carried.before_swap.count == 0 && citus_allows_analyze_with_ddl(connection)) {
        return INGOT_OK;
    }

    /* This commit flushes a large table's log, which the swap's would otherwise do under its
     * locks. */
    INGOT_TRY(ingot_connection_begin(connection, few_rows ? INGOT_TRANSIENT : 0));
    /* A key or a check needs the lock, and a dump that holds the table would keep it for long. */
    if (carried.before_swap.count > 0) {
        postgres_lock_staged(connection, staged);
    }
    ingot_status status = postgres_run_early_steps(connection, &carried, &plan->steps_done);
    if (status == INGOT_OK) {
        postgres_analyze(connection, staged, staged->rows, &plan->facts.new_distribution);
    }
    status = ingot_connection_end(connection, status);
    if (status == INGOT_OK) {
        plan->steps_done = carried.before_swap;
        plan->facts.has_early_steps = carried.before_swap.count > 0;
        plan->analyzed = true;
    }
    return leave_if_locked(connection, status);
}

ingot_status postgres_prepare(ingot_connection *connection, ingot_publication *publication)
{
    promotion *plan = promotion_of(connection->scope, publication);
    postgres_session_of(connection)->repointing_failed = false;
    if (publication->staged->kind == INGOT_QUERY) {
        return postgres_view_is_current(connection, publication, &plan->is_current);
    }
    plan->facts.enclosed = connection->depth > 0;
    INGOT_TRY(choose_first(connection, publication, plan));
    if (!plan->has_choice || plan->choice.method == POSTGRES_REFILL) {
        return INGOT_OK;
    }
    if (awaits_freezing(publication, plan)) {
        INGOT_TRY(freeze_early(connection, publication->staged, plan));
    }
    return run_early_steps(connection, publication, plan);
}

static ingot_status swap(ingot_connection *connection, const ingot_publication *publication,
                         const promotion *plan, ingot_names *warnings)
{
    const postgres_attachments *attached = &plan->facts.attached;
    const ingot_relation *old = attached->relation;
    const ingot_names changed = postgres_changed_columns(
        connection->scope, &plan->facts.shape.removed, &plan->facts.shape.retyped);
    const bool leaves_workers = citus_views_leave_workers(
        connection, old, &plan->facts.old_distribution, &plan->facts.new_distribution);
    const bool rebinds = leaves_workers || plan->facts.repointing_failed ||
                         postgres_views_need_rebinding(attached, &changed, publication->dependents);
    postgres_rebinding *rebinding = NULL;

    if (!rebinds) {
        postgres_warm_up_views(connection, attached);
    }
    postgres_lock_with_views(connection, attached, rebinds);
    if (attached->views.count == 0) {
        postgres_drop(connection, old);
        return postgres_rename(connection, publication->staged, old);
    }
    if (rebinds) {
        INGOT_TRY(postgres_start_rebinding(connection, attached, NULL, publication->dependents,
                                           &rebinding));
    } else {
        postgres_remember_views(connection, attached);
    }
    const ingot_relation *aside = postgres_set_aside(connection, old);
    postgres_rename(connection, publication->staged, old);
    if (rebinds) {
        INGOT_TRY(postgres_finish_rebinding(rebinding, warnings));
    } else {
        postgres_repoint_views(connection, attached);
    }
    return postgres_drop(connection, aside);
}

/* The new table is in its place. A reader that waits for it has a snapshot older than its rows. */
static ingot_status send_first_rows(ingot_connection *connection, const promotion *plan)
{
    const postgres_situation *facts = &plan->facts;
    const ingot_relation *table = facts->attached.relation;
    if (!plan->hidden && plan->choice.method != POSTGRES_FIRST_FILL) {
        return INGOT_OK;
    }
    postgres_queue_own(connection, postgres_reveal_statement(connection->scope, table));
    INGOT_TRY(postgres_give_identity(connection, table));
    return table->kind != INGOT_ABSENT || facts->older != NULL || facts->readers.standby != NULL
               ? postgres_freeze(connection, table)
               : INGOT_OK;
}

static ingot_status replace(ingot_connection *connection, const ingot_publication *publication,
                            const promotion *plan, ingot_names *warnings)
{
    ingot_scope *scope = connection->scope;
    const ingot_relation *staged = publication->staged;
    const ingot_relation *destination = plan->facts.attached.relation;
    const postgres_carry_over carried = plan_carry_over(scope, publication, plan);
    INGOT_TRY(postgres_check_replaceable(scope, &plan->facts.attached));
    INGOT_TRY(postgres_check_storable(scope, &plan->facts.attached));
    INGOT_TRY(postgres_admit_table(connection, destination, staged, &plan->facts.coverage));
    INGOT_TRY(staged->kind != INGOT_TABLE ? postgres_warn_of_copies(connection, destination)
                                          : INGOT_OK);
    if (plan->choice.waits) {
        return postgres_wait_for_dump(connection);
    }
    if (plan->readers_unchecked) {
        postgres_confirm_no_old_readers(connection);
    }
    postgres_protect_dumps(connection, destination->kind == INGOT_ABSENT ? staged : NULL);
    citus_allow_long_name(connection, destination->name);
    postgres_wait_for_vacuum(connection, staged);
    if (awaits_freezing(publication, plan)) {
        INGOT_TRY(postgres_freeze(connection, staged));
    }
    INGOT_TRY(postgres_run_early_steps(connection, &carried, &plan->steps_done));
    if (!plan->analyzed) {
        postgres_analyze(connection, staged, staged->rows, &plan->facts.new_distribution);
    }
    *warnings = carried.losses;
    if (destination->kind == INGOT_ABSENT) {
        postgres_confirm_absence(connection, destination);
        postgres_rename(connection, staged, destination);
    } else {
        INGOT_TRY(swap(connection, publication, plan, warnings));
    }
    INGOT_TRY(send_first_rows(connection, plan));
    postgres_queue_all(connection, &carried.after_swap);
    if (destination->kind == INGOT_ABSENT || !publication->copy_grants) {
        postgres_grant_defaults(connection, destination);
    }
    return INGOT_OK;
}

static void learn_from_attempts(const ingot_connection *connection, promotion *plan)
{
    const postgres_session *session = postgres_session_of(connection);
    if (plan->first_attempt_ms == 0) {
        plan->first_attempt_ms = postgres_now_ms();
        plan->lock_failures = session->lock_failures;
    }
    plan->facts.repointing_failed = session->repointing_failed;
    plan->facts.locks_keep_failing =
        session->lock_failures > plan->lock_failures &&
        postgres_now_ms() - plan->first_attempt_ms >= LONGEST_SWAP_WAIT_MS;
}

static ingot_status publish_stored(ingot_connection *connection, ingot_publication *publication,
                                   promotion *plan, ingot_names *warnings)
{
    learn_from_attempts(connection, plan);
    INGOT_TRY(postgres_is_hidden(connection, publication->staged, &plan->hidden));
    if (!plan->has_choice) {
        INGOT_TRY(choose(connection, publication, plan));
    }
    plan->has_choice = false;
    publication->method =
        (ingot_method){postgres_method_name(plan->choice.method), plan->choice.reason};
    publication->rows = publication->staged->rows;
    publication->leaves_staged = false;
    if (plan->choice.method != POSTGRES_REFILL) {
        return replace(connection, publication, plan, warnings);
    }
    /* A refill leaves the table where it is. */
    if (!citus_same_distribution(&plan->facts.old_distribution, &plan->facts.new_distribution)) {
        return citus_refuse_redistribution(connection->scope, &plan->facts.attached);
    }
    return postgres_refill(connection, publication, &plan->facts.new_distribution, warnings);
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

    postgres_start_short_lock_timeout(connection);
    INGOT_TRY(publication->staged->kind == INGOT_QUERY
                  ? postgres_publish_view(connection, publication, is_new, &warnings)
                  : publish_stored(connection, publication, plan, &warnings));
    postgres_end_short_lock_timeout(connection);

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
