#include "citus/distribution.h"

#include "catalog/types.h"
#include "citus/header.h"
#include "citus/session.h"
#include "readers/blockers.h"
#include "wire/query.h"

enum { REPLICATED, COLUMN, GROUP, COLUMN_TYPE };

const ingot_rows *citus_queue_distribution(ingot_connection *connection,
                                           const ingot_relation *relation)
{
    static const char sql[] =
        "SELECT p.repmodel = 't', a.attname, p.colocationid, format_type(a.atttypid, NULL)\n"
        "FROM pg_dist_partition AS p\n"
        "LEFT JOIN pg_attribute AS a ON a.attrelid = p.logicalrelid\n"
        "     AND a.attname = column_to_column_name(p.logicalrelid, p.partkey)\n"
        "WHERE p.logicalrelid = " POSTGRES_RELATION_OID;
    return postgres_session_of(connection)->has_workers
               ? POSTGRES_ASK(connection, sql, relation->schema, relation->name)
               : NULL;
}

postgres_distribution citus_read_distribution(const ingot_rows *rows)
{
    if (rows == NULL || rows->count == 0) {
        return (postgres_distribution){0};
    }
    return (postgres_distribution){postgres_boolean(rows, 0, REPLICATED),
                                   ingot_cell(rows, 0, COLUMN), ingot_cell(rows, 0, GROUP)};
}

static void note_missing_citus(ingot_connection *connection, const ingot_value *header)
{
    const postgres_distribution declared = citus_declared_distribution(header);
    if (citus_is_on_workers(&declared)) {
        connection->services->log(
            connection, INGOT_LOG_NOTICE,
            "distributed_by, colocate_with and reference_table have no effect, "
            "because this database does not have Citus");
    }
}

bool citus_may_distribute(ingot_connection *connection, const ingot_staging *staging)
{
    const postgres_distribution declared = citus_declared_distribution(staging->header);
    const postgres_details *present =
        staging->destination != NULL ? staging->destination->adapter_data : NULL;
    if (!postgres_session_of(connection)->has_workers) {
        note_missing_citus(connection, staging->header);
        return false;
    }
    return citus_is_on_workers(&declared) ||
           (staging->purpose == INGOT_STAGE_DELTA && present != NULL &&
            citus_is_on_workers(&present->distribution));
}

/* The relation that `colocate_with` names; NULL without the key. */
static const ingot_relation *named_partner(ingot_scope *scope, const ingot_staging *staging)
{
    const char *model = ingot_get_text(staging->header, "colocate_with", NULL);
    const ingot_value *named = model == NULL ? NULL : ingot_get(staging->named_models, model);
    return named == NULL ? NULL
                         : ingot_new_relation(scope, ingot_get_text(named, "schema", NULL),
                                              ingot_get_text(named, "name", ""));
}

/* Tells whether the column has the type of the distribution column. Lengths do not matter for
 * co-location. */
static ingot_status has_type(ingot_connection *connection, const ingot_rows *distribution,
                             const ingot_column *column, bool *same)
{
    *same = false;
    if (citus_read_distribution(distribution).column == NULL) {
        return INGOT_OK;
    }
    const ingot_rows *rows = POSTGRES_ASK(connection, "SELECT $1::regtype = $2::regtype",
                                          ingot_cell(distribution, 0, COLUMN_TYPE), column->type);
    INGOT_TRY(ingot_flush(connection));
    *same = postgres_boolean(rows, 0, 0);
    return INGOT_OK;
}

static ingot_status join_partner(ingot_connection *connection, const ingot_staging *staging,
                                 const ingot_relation *partner, const ingot_column *column,
                                 postgres_distribution *chosen)
{
    ingot_scope *scope = connection->scope;
    const ingot_place place = ingot_place_of(staging->header, "colocate_with");
    const ingot_rows *rows = citus_queue_distribution(connection, partner);
    bool same = false;
    INGOT_TRY(ingot_flush(connection));
    INGOT_TRY(has_type(connection, rows, column, &same));

    if (citus_read_distribution(rows).column == NULL) {
        ingot_fail_at(scope, place, "invalid_distribution",
                      "cannot co-locate with %s, which is not a distributed table",
                      ingot_display(scope, partner));
        return ingot_hint(scope, "give that model `distributed_by`, and build it first");
    }
    if (!same) {
        ingot_fail_at(scope, place, "invalid_distribution",
                      "cannot co-locate with %s: its column \"%s\" is %s, and \"%s\" here is %s",
                      ingot_display(scope, partner), ingot_cell(rows, 0, COLUMN),
                      ingot_cell(rows, 0, COLUMN_TYPE), column->name, column->type);
        return ingot_hint(scope, "give both distribution columns one type");
    }
    chosen->beside = partner->sql;
    return INGOT_OK;
}

/* Citus reads the table that it co-locates another with, and would wait for its lock without a
 * limit. So this waits for it first, within settings.lock_wait. */
static ingot_status await_destination(ingot_connection *connection, const ingot_relation *table)
{
    ingot_scope *scope = connection->scope;
    const int64_t wait_ms = connection->settings->lock_wait_ms;
    INGOT_TRY(ingot_connection_begin(connection, 0));
    POSTGRES_ASK(connection, "SELECT set_config('lock_timeout', $1, true)",
                 ingot_sql(scope, "%D",
                           wait_ms < 1           ? 1
                           : wait_ms < INT32_MAX ? wait_ms
                                                 : INT32_MAX));
    POSTGRES_ASK(connection, "SELECT pg_relation_size($1)", table->sql);
    const ingot_status status = ingot_flush(connection);
    ingot_connection_rollback(connection);
    if (status != INGOT_RETRY) {
        return status;
    }
    const char *blockers = NULL;
    INGOT_TRY(postgres_find_blockers(connection, table, &blockers));
    ingot_fail(scope, "lock_timeout", "could not read \"%s\" within %g s: blocked by %s",
               ingot_display(scope, table), (double)wait_ms / 1000,
               blockers != NULL ? blockers : "a session that has gone since");
    return ingot_hint(scope, "end that transaction, or raise settings.lock_wait");
}

static ingot_status stay_beside_destination(ingot_connection *connection,
                                            const ingot_staging *staging, const ingot_rows *present,
                                            const ingot_column *column,
                                            postgres_distribution *chosen)
{
    bool same = false;
    INGOT_TRY(has_type(connection, present, column, &same));
    chosen->beside = same ? staging->destination->sql : NULL;
    return same ? await_destination(connection, staging->destination) : INGOT_OK;
}

static ingot_status follow_header(ingot_connection *connection, const ingot_staging *staging,
                                  const ingot_columns *columns, const ingot_rows *present,
                                  postgres_distribution *chosen)
{
    ingot_scope *scope = connection->scope;
    *chosen = citus_declared_distribution(staging->header);
    if (chosen->column == NULL) {
        return INGOT_OK;
    }
    const ingot_column *column = ingot_find_column(columns, chosen->column);
    if (column == NULL && staging->purpose == INGOT_STAGE_DELTA) {
        chosen->column = NULL;
        return INGOT_OK;
    }
    if (column == NULL) {
        const ingot_names names = ingot_column_names(scope, columns);
        ingot_fail_at(
            scope, ingot_place_of(staging->header, "distributed_by"), "invalid_distribution",
            "the distribution column \"%s\" is not among the model's columns", chosen->column);
        return ingot_suggest(scope, chosen->column, &names);
    }
    chosen->column = column->name;

    const ingot_relation *partner = named_partner(scope, staging);
    if (partner != NULL) {
        return join_partner(connection, staging, partner, column, chosen);
    }
    return stay_beside_destination(connection, staging, present, column, chosen);
}

static ingot_status follow_destination(ingot_connection *connection, const ingot_staging *staging,
                                       const ingot_columns *columns, const ingot_rows *present,
                                       postgres_distribution *chosen)
{
    *chosen = citus_read_distribution(present);
    const ingot_column *column =
        chosen->column == NULL ? NULL : ingot_find_column(columns, chosen->column);
    chosen->column = column == NULL ? NULL : column->name;
    return column == NULL ? INGOT_OK
                          : stay_beside_destination(connection, staging, present, column, chosen);
}

ingot_status citus_choose_distribution(ingot_connection *connection, const ingot_staging *staging,
                                       const ingot_columns *columns, postgres_distribution *chosen)
{
    const ingot_rows *present = citus_queue_distribution(connection, staging->destination);
    INGOT_TRY(ingot_flush(connection));
    const postgres_distribution stored = citus_read_distribution(present);
    return staging->purpose == INGOT_STAGE_DELTA && citus_is_on_workers(&stored)
               ? follow_destination(connection, staging, columns, present, chosen)
               : follow_header(connection, staging, columns, present, chosen);
}

void citus_distribute(ingot_connection *connection, const ingot_relation *table,
                      const postgres_distribution *distribution)
{
    /* The caller's own transaction may go on to promote the table. */
    if (connection->depth > 1 && citus_is_on_workers(distribution)) {
        citus_use_one_connection_per_node(connection);
    }
    if (distribution->replicated) {
        POSTGRES_QUEUE(connection, "SELECT create_reference_table(%L)", table->sql);
    } else if (distribution->column != NULL) {
        POSTGRES_QUEUE(connection, "SELECT create_distributed_table(%L, %L, colocate_with => %L)",
                       table->sql, distribution->column,
                       distribution->beside != NULL ? distribution->beside : "default");
    }
}

static void widen_like_destination(ingot_connection *connection, const ingot_staging *staging,
                                   ingot_columns *columns)
{
    const postgres_details *details = staging->destination->adapter_data;
    const char *name = details != NULL ? details->distribution.column : NULL;
    if (staging->purpose != INGOT_STAGE_DELTA || name == NULL) {
        return;
    }
    const ingot_column *stored = ingot_find_column(&staging->destination->columns, name);
    ingot_column *column = (ingot_column *)ingot_find_column(columns, name);
    if (column != NULL && !ingot_equal(column->type, stored->type) &&
        ingot_equal(postgres_widen(connection->scope, stored, column), stored->type)) {
        column->type = stored->type;
        POSTGRES_QUEUE(connection, "ALTER TABLE %s ALTER COLUMN %I TYPE %s", staging->relation->sql,
                       column->name, column->type);
    }
}

ingot_status citus_distribute_staged(ingot_connection *connection, const ingot_staging *staging,
                                     postgres_distribution *chosen)
{
    const ingot_rows *rows = postgres_queue_columns(connection, staging->relation);
    INGOT_TRY(ingot_flush(connection));
    ingot_columns columns = postgres_read_columns(connection->scope, rows);
    widen_like_destination(connection, staging, &columns);
    INGOT_TRY(citus_choose_distribution(connection, staging, &columns, chosen));
    citus_distribute(connection, staging->relation, chosen);
    if (staging->purpose == INGOT_STAGE_DELTA && chosen->column != NULL && connection->depth == 1) {
        citus_keep_worker_connections(connection);
    }
    return INGOT_OK;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool citus_takes_action(const postgres_distribution *distribution, const char *column,
                        const char *action)
{
    if (!citus_is_on_workers(distribution)) {
        return true;
    }
    if (column == NULL) {
        return !starts_with(action, "SET TABLESPACE");
    }
    if (starts_with(action, "SET DEFAULT")) {
        return !ingot_equal(column, distribution->column);
    }
    return starts_with(action, "SET NOT NULL") || starts_with(action, "SET COMPRESSION");
}

ingot_status citus_check_distribution_stays(ingot_scope *scope, const ingot_relation *table,
                                            const ingot_names *changed_columns)
{
    const postgres_details *details = table->adapter_data;
    const char *column = details != NULL ? details->distribution.column : NULL;
    if (column == NULL || !ingot_contains(changed_columns, column)) {
        return INGOT_OK;
    }
    ingot_fail(scope, "invalid_distribution",
               "the distribution column \"%s\" of %s cannot be changed in place", column,
               ingot_display(scope, table));
    return ingot_hint(scope, "cast it to its old type, or use --full-refresh; to keep the rows, "
                             "build once without `distributed_by`");
}

static const char *describe_distribution(ingot_scope *scope,
                                         const postgres_distribution *distribution)
{
    if (distribution->column != NULL) {
        return ingot_format(scope, "distributed by \"%s\"", distribution->column);
    }
    return distribution->replicated ? "a reference table" : "a local table";
}

ingot_status citus_needs_rebuild(ingot_connection *connection, const ingot_staging *staging,
                                 const char **reason)
{
    ingot_scope *scope = connection->scope;
    const postgres_details *details = staging->destination->adapter_data;
    *reason = NULL;
    if (!postgres_session_of(connection)->has_workers || details == NULL) {
        return INGOT_OK;
    }
    const postgres_distribution *present = &details->distribution;
    postgres_distribution wanted = citus_declared_distribution(staging->header);
    const ingot_column *column =
        wanted.column == NULL ? NULL
                              : ingot_find_column(&staging->destination->columns, wanted.column);
    wanted.column = column != NULL ? column->name : wanted.column;

    if (present->replicated != wanted.replicated || !ingot_equal(present->column, wanted.column)) {
        *reason =
            ingot_format(scope, "it is %s, and should be %s", describe_distribution(scope, present),
                         describe_distribution(scope, &wanted));
        return INGOT_OK;
    }
    const ingot_relation *partner = named_partner(scope, staging);
    if (partner != NULL) {
        const ingot_rows *rows = citus_queue_distribution(connection, partner);
        INGOT_TRY(ingot_flush(connection));
        if (!ingot_equal(citus_read_distribution(rows).group, present->group)) {
            *reason =
                ingot_format(scope, "it is not co-located with %s", ingot_display(scope, partner));
        }
    }
    return INGOT_OK;
}

const postgres_distribution *citus_distribution_of(const ingot_relation *table)
{
    static const postgres_distribution local = {0};
    const postgres_details *details = table->adapter_data;
    return details != NULL ? &details->distribution : &local;
}

bool citus_same_distribution(const postgres_distribution *old, const postgres_distribution *new)
{
    return old->replicated == new->replicated &&ingot_equal(old->column, new->column) &&
           (old->column == NULL || ingot_equal(old->group, new->group));
}

ingot_status citus_refuse_redistribution(ingot_scope *scope, const postgres_attachments *table)
{
    const char *unmovable = postgres_name_unmovable(scope, table, true);
    ingot_fail(scope, "cannot_replace",
               "a new distribution needs a new table, and %s must stay to keep %s",
               ingot_display(scope, table->relation),
               unmovable != NULL ? unmovable : "what reads it");
    return ingot_hint(scope,
                      "keep its distribution as it was, or change it with Citus's own functions");
}

const char *citus_describe_loss(ingot_scope *scope, const char *action)
{
    return ingot_format(scope, "did not keep `%s`, which Citus refuses for a table on the workers",
                        action);
}
