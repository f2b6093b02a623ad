#include "publish/method.h"

#include "change/lock_timeout.h"
#include "citus/distribution.h"
#include "citus/header.h"
#include "wire/query.h"

/* A swap holds readers while it defines each view anew, which takes under half a millisecond. */
enum { MOST_VIEWS_IN_A_SWAP = 50 };

/* clang-format off */

/* What has been attached to a table, in words that do not depend on its name. */
#define ATTACHMENTS(table) \
    "(SELECT concat(indisunique, substring(pg_get_indexdef(indexrelid) FROM ' USING .*'))\n" \
    " FROM pg_index WHERE indrelid = " table "\n" \
    " UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = " table "\n" \
    " UNION ALL SELECT tgname FROM pg_trigger WHERE tgrelid = " table " AND NOT tgisinternal\n" \
    " UNION ALL SELECT polname FROM pg_policy WHERE polrelid = " table "\n" \
    " UNION ALL SELECT 'row security' FROM pg_class WHERE oid = " table " AND relrowsecurity\n" \
    " UNION ALL SELECT concat(attname, ' ', mark)\n" \
    " FROM pg_attribute, unnest(ARRAY[CASE WHEN attnotnull THEN 'NOT NULL' END,\n" \
    "                                 CASE WHEN atthasdef THEN 'DEFAULT' END]) AS mark\n" \
    " WHERE attrelid = " table " AND attnum > 0 AND mark IS NOT NULL)"

/* A refill costs time and leaves dead rows, so only a small table is refilled for the sake of an
 * old snapshot. A plan has no staged table, and passes the old one twice. */
enum { IS_SMALL, HAS_MORE, IS_WRITTEN_HERE };
static const char staged_query[] =
    "SELECT pg_table_size($1::regclass) + pg_table_size($2::regclass) <= pg_size_bytes('64MB'),\n"
    "       (SELECT relkind = 'p' FROM pg_class WHERE oid = $1)\n"
    "       OR EXISTS (" ATTACHMENTS("$1") " EXCEPT " ATTACHMENTS("$2") "),\n"
    "       EXISTS (SELECT FROM pg_lock_status() AS l\n"
    "               WHERE l.pid = pg_backend_pid() AND l.relation = $1\n"
    "                 AND l.mode IN ('RowExclusiveLock', 'AccessExclusiveLock'))";

/* clang-format on */

const char *postgres_method_name(postgres_method method)
{
    static const char *const names[] = {[POSTGRES_SWAP] = "swap",
                                        [POSTGRES_FROZEN_SWAP] = "frozen_swap",
                                        [POSTGRES_REFILL] = "refill",
                                        [POSTGRES_FIRST_FILL] = "refill"};
    return names[method];
}

static bool replaces_table_by_table(const postgres_situation *situation)
{
    return situation->kind == INGOT_TABLE && situation->attached.relation->kind == INGOT_TABLE;
}

/* No snapshot spans the nodes of a cluster, and a standby of the coordinator has no shards. */
static bool is_on_workers(const postgres_situation *situation)
{
    return citus_is_on_workers(&situation->old_distribution) ||
           citus_is_on_workers(&situation->new_distribution);
}

/* Whether a refill would leave what a swap would, once it had added any new columns. */
static bool refill_would_do(const postgres_situation *situation)
{
    const postgres_shape *shape = &situation->shape;
    return replaces_table_by_table(situation) && !situation->has_more && shape->columns.count > 0 &&
           citus_same_distribution(&situation->old_distribution, &situation->new_distribution) &&
           !shape->reordered && shape->removed.count + shape->retyped.count == 0;
}

static const char *find_publication(const postgres_attachments *attached)
{
    for (size_t i = 0; i < attached->unmovable.count; i++) {
        if (ingot_is(attached->unmovable.items[i], "catalog", "pg_publication_rel")) {
            return ingot_get_text(attached->unmovable.items[i], "name", NULL);
        }
    }
    return NULL;
}

/* Why no other table may take this one's place, whatever its columns; NULL if one may. */
static const char *why_table_stays(ingot_scope *scope, const postgres_situation *situation)
{
    const postgres_attachments *attached = &situation->attached;
    const char *publication = find_publication(attached);
    if (!replaces_table_by_table(situation)) {
        return NULL;
    }
    if (publication != NULL) {
        return ingot_format(scope, "a swap would leave subscribers with the old rows, under %s",
                            publication);
    }
    if (situation->keep_object) {
        return "the materialization keeps its table";
    }
    if (attached->unmovable.count > 0) {
        return ingot_format(scope, "a swap would shed %s",
                            postgres_name_unmovable(scope, attached, true));
    }
    return postgres_must_stay(attached) ? "a view that reads it could not follow a swap" : NULL;
}

/* Why a swap, frozen or not, would hold readers up or never happen; NULL if it would do well. */
static const char *why_swap_stalls(ingot_scope *scope, const postgres_situation *situation)
{
    size_t views = 0;
    for (size_t i = 0; i < situation->attached.views.count; i++) {
        views += situation->attached.views.items[i]->direct;
    }
    if (situation->locks_keep_failing) {
        return "readers kept a swap from its locks";
    }
    if (situation->enclosed && situation->small) {
        return "a swap would hold readers until the materialization's transaction ends";
    }
    if (situation->repointing_failed) {
        return "a view that reads it could not simply be pointed at a new table";
    }
    return views > MOST_VIEWS_IN_A_SWAP
               ? ingot_format(scope, "a swap would hold readers while it defined %zu views", views)
               : NULL;
}

/* Returns why some reader would see the staged table as empty, or NULL if none would. */
static const char *why_rows_are_too_new(ingot_scope *scope, const postgres_situation *situation)
{
    if (is_on_workers(situation)) {
        return NULL;
    }
    if (situation->readers.standby != NULL) {
        return "a standby is attached";
    }
    if (situation->uncommitted) {
        return "the rows were staged in the transaction that publishes them";
    }
    return situation->older != NULL
               ? ingot_format(scope, "process %s has a snapshot older than the new rows",
                              situation->older)
               : NULL;
}

postgres_choice postgres_choose_method(ingot_scope *scope, const postgres_situation *situation)
{
    const postgres_old_readers *readers = &situation->readers;
    const bool is_new = situation->attached.relation->kind == INGOT_ABSENT;
    /* A reader could see a refill in some shards and not in others, so a swap is worth a wait. */
    const bool may_extend =
        refill_would_do(situation) && (!is_on_workers(situation) || situation->repointing_failed);
    const bool may_refill = may_extend && situation->shape.added.count == 0;
    const char *stays = why_table_stays(scope, situation);
    const char *too_new = why_rows_are_too_new(scope, situation);
    const char *stalls = why_swap_stalls(scope, situation);
    const postgres_method swap = too_new != NULL ? POSTGRES_FROZEN_SWAP : POSTGRES_SWAP;

    if (stays != NULL) {
        return (postgres_choice){POSTGRES_REFILL, stays};
    }
    if (situation->coverage.publication != NULL) {
        return (postgres_choice){
            POSTGRES_FIRST_FILL,
            ingot_format(scope, "a swap would not send the rows, under publication %s",
                         situation->coverage.publication),
            .waits = readers->dump != NULL && !is_new};
    }
    if (readers->dump != NULL && !is_new) {
        const char *dump = ingot_format(scope, "pg_dump is running, as process %s", readers->dump);
        return may_extend && !situation->shape.adds_inside
                   ? (postgres_choice){POSTGRES_REFILL, dump}
                   : (postgres_choice){swap,
                                       ingot_format(scope, "%s, and the swap must wait", dump),
                                       .waits = true};
    }
    if (readers->dump_is_due && may_refill) {
        return (postgres_choice){POSTGRES_REFILL, "pg_dump has just ended, and may run again"};
    }
    if (too_new != NULL && may_refill && (readers->standby != NULL || situation->small)) {
        return (postgres_choice){POSTGRES_REFILL, too_new};
    }
    if (stalls != NULL && may_refill) {
        return (postgres_choice){POSTGRES_REFILL, stalls};
    }
    if (too_new != NULL) {
        return (postgres_choice){swap, too_new};
    }
    return (postgres_choice){swap, is_new ? "the table is new" : "nothing stands against it"};
}

static ingot_status measure(ingot_connection *connection, const ingot_relation *staged,
                            postgres_situation *situation)
{
    const char *old = situation->attached.relation->identity;
    /* The setting ends with the pipeline, which is a transaction of its own. */
    if (connection->depth == 0) {
        postgres_limit_lock_waits(connection);
    }
    const ingot_rows *rows =
        POSTGRES_ASK(connection, staged_query, staged != NULL ? staged->sql : old, old);
    INGOT_TRY(ingot_flush(connection));
    situation->small = postgres_boolean(rows, 0, IS_SMALL);
    /* After the early steps of a swap, the staged table has indexes that its maker did not give
     * it. */
    if (!situation->has_early_steps) {
        situation->has_more = postgres_boolean(rows, 0, HAS_MORE);
    }
    if (situation->enclosed && !situation->measured) {
        situation->uncommitted = postgres_boolean(rows, 0, IS_WRITTEN_HERE);
    }
    situation->measured = true;
    return INGOT_OK;
}

/* Snapshots taken after the first search see the staged rows, so the first answer holds for every
 * attempt. */
static ingot_status settle_older(ingot_connection *connection, postgres_situation *situation)
{
    postgres_old_readers *readers = &situation->readers;
    if (!situation->waited && readers->older != NULL && readers->standby == NULL &&
        situation->kind == INGOT_TABLE && !is_on_workers(situation)) {
        INGOT_TRY(postgres_wait_for_snapshots(connection, &readers->older));
    }
    if (!situation->waited) {
        situation->older = readers->older;
    }
    situation->waited = true;
    return INGOT_OK;
}

ingot_status postgres_complete_situation(ingot_connection *connection, const ingot_relation *staged,
                                         postgres_situation *situation)
{
    ingot_scope *scope = connection->scope;
    if (why_table_stays(scope, situation) != NULL) {
        return INGOT_OK;
    }
    situation->coverage = (postgres_coverage){0};
    if (situation->kind == INGOT_TABLE && situation->attached.relation->kind != INGOT_TABLE &&
        !is_on_workers(situation)) {
        INGOT_TRY(
            postgres_find_coverage(connection, situation->attached.relation, &situation->coverage));
    }
    INGOT_TRY(settle_older(connection, situation));
    const postgres_choice choice = postgres_choose_method(scope, situation);
    const bool is_plain = choice.method == POSTGRES_SWAP && !situation->enclosed;
    return is_plain || situation->attached.relation->kind == INGOT_ABSENT
               ? INGOT_OK
               : measure(connection, staged, situation);
}

ingot_status postgres_foresee_method(ingot_connection *connection, const ingot_forecast *forecast,
                                     ingot_method *method)
{
    ingot_scope *scope = connection->scope;
    const ingot_relation *destination = forecast->destination;
    const postgres_details *details = destination->adapter_data;
    postgres_situation situation = {
        .kind = destination->kind == INGOT_NATIVE_VIEW ? INGOT_NATIVE_VIEW : INGOT_TABLE,
        .keep_object = !forecast->replaces,
        .shape = postgres_compare_columns(scope, &destination->columns,
                                          forecast->columns.count > 0 ? &forecast->columns
                                                                      : &destination->columns)};
    if (details != NULL) {
        situation.old_distribution = situation.new_distribution = details->distribution;
    }
    const ingot_rows *reader_rows = postgres_queue_old_readers(connection);
    const ingot_rows *publications = postgres_queue_publications(connection, destination);
    INGOT_TRY(postgres_fetch_attachments(connection, destination, &situation.attached));
    postgres_read_publications(connection, publications);
    situation.readers = postgres_read_old_readers(connection, reader_rows);
    INGOT_TRY(postgres_complete_situation(connection, NULL, &situation));

    const postgres_choice choice = postgres_choose_method(scope, &situation);
    *method = (ingot_method){postgres_method_name(choice.method), choice.reason};
    return INGOT_OK;
}
