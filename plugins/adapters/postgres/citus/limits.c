#include "citus/limits.h"

#include "citus/distribution.h"
#include "citus/header.h"
#include "wire/error.h"

static bool is_coordinator(const ingot_connection *connection)
{
    return postgres_session_of(connection)->has_workers;
}

bool citus_may_write_on_workers(const ingot_connection *connection)
{
    return is_coordinator(connection);
}

bool citus_honours_limit_zero(const ingot_connection *connection)
{
    return !is_coordinator(connection);
}

bool citus_allows_recursive_queries(const ingot_connection *connection)
{
    return !is_coordinator(connection);
}

bool citus_allows_copy_freeze(const ingot_connection *connection)
{
    return !is_coordinator(connection);
}

bool citus_allows_ctid(const ingot_connection *connection)
{
    return !is_coordinator(connection);
}

bool citus_allows_writes_in_one_statement(const ingot_connection *connection)
{
    return !is_coordinator(connection);
}

bool citus_allows_trial_views(const ingot_connection *connection)
{
    return !is_coordinator(connection);
}

bool citus_keeps_staging_local(const ingot_connection *connection)
{
    return !is_coordinator(connection);
}

bool citus_allows_analyze_with_ddl(const ingot_connection *connection)
{
    return !is_coordinator(connection);
}

bool citus_may_be_on_workers(const ingot_connection *connection, const ingot_relation *table)
{
    return table->adapter_data != NULL ? citus_is_on_workers(citus_distribution_of(table))
                                       : is_coordinator(connection);
}

bool citus_views_leave_workers(const ingot_connection *connection, const ingot_relation *old,
                               const postgres_distribution *before,
                               const postgres_distribution *after)
{
    return (citus_is_on_workers(before) ||
            (old->kind == INGOT_VIEW && is_coordinator(connection))) &&
           !citus_is_on_workers(after);
}

bool citus_refused_view(const ingot_connection *connection)
{
    return is_coordinator(connection) &&
           postgres_failed_with(connection->scope, SQLSTATE_FEATURE_NOT_SUPPORTED);
}

bool citus_allows_merge(const ingot_relation *table)
{
    return !citus_distribution_of(table)->replicated;
}

bool citus_can_compare_in_merge(const ingot_relation *table, const ingot_column *column)
{
    return !citus_is_on_workers(citus_distribution_of(table)) ||
           (column->family != INGOT_FAMILY_OTHER && column->family != INGOT_FAMILY_LIST);
}

/* Citus joins shard to shard only on the distribution column. For other keys, OFFSET has it send
 * the source's keys to every worker. */
const char *citus_deleting_source(ingot_scope *scope, const ingot_dml *dml)
{
    const char *column = citus_distribution_of(dml->target)->column;
    if (column == NULL || dml->keys.count == 0 || ingot_contains(&dml->keys, column)) {
        return dml->source->sql;
    }
    return ingot_sql(scope, "(SELECT DISTINCT %N FROM %s AS source OFFSET 0)", &dml->keys,
                     dml->source->sql);
}

const char *citus_manages_table(const ingot_connection *connection)
{
    return is_coordinator(connection)
               ? "m.oid IN (SELECT logicalrelid FROM pg_catalog.pg_dist_partition)"
               : "false";
}
