/* What Citus rules out. Other folders ask here, so that each restriction is explained in one place.
 * Without Citus, nothing is ruled out. */
#pragma once

#include "catalog/catalog.h"

/* Whether a transaction may write on the workers. The coordinator's commit record then decides the
 * fate of those writes, so it must reach the disk even if nothing was written here. */
bool citus_may_write_on_workers(const ingot_connection *connection);

/* Whether a query with LIMIT 0 does no work. Citus runs its subqueries whatever the limit. */
bool citus_honours_limit_zero(const ingot_connection *connection);

/* Citus refuses a recursive query that involves any table on the workers. */
bool citus_allows_recursive_queries(const ingot_connection *connection);

/* COPY FREEZE needs a table that its own transaction made, which a shard need not be. */
bool citus_allows_copy_freeze(const ingot_connection *connection);

/* Whether a ctid identifies a row. It does not across shards, and Citus may keep even a local table
 * in a shard. */
bool citus_allows_ctid(const ingot_connection *connection);

/* Whether the WITH clauses of one statement delete and insert as one step. Citus may run each
 * clause as a statement of its own. */
bool citus_allows_writes_in_one_statement(const ingot_connection *connection);

/* Whether a view can be made just to be rolled back. Citus would make it on every worker. */
bool citus_allows_trial_views(const ingot_connection *connection);

/* Whether a staged table is sure to be an ordinary one, which is all on this server. */
bool citus_keeps_staging_local(const ingot_connection *connection);

/* Whether one transaction can analyze a table and then change views. After Citus has worked on
 * shards in parallel, it refuses to change a view. */
bool citus_allows_analyze_with_ddl(const ingot_connection *connection);

/* Whether the table may be on the workers. On a coordinator, that holds for any that has not been
 * inspected. */
bool citus_may_be_on_workers(const ingot_connection *connection, const ingot_relation *table);

/* Whether the views on `old` must leave the workers when a table of the new distribution replaces
 * it. Citus copies a view to the workers if they have all that it reads. */
bool citus_views_leave_workers(const ingot_connection *connection, const ingot_relation *old,
                               const postgres_distribution *before,
                               const postgres_distribution *after);

/* Whether CREATE OR REPLACE VIEW has just failed because the view is on the workers, and would now
 * read a table that only the coordinator has. */
bool citus_refused_view(const ingot_connection *connection);

/* Citus has no MERGE into a reference table. */
bool citus_allows_merge(const ingot_relation *table);

/* Whether a MERGE into the table may compare the old and new values of this column. Most types
 * become text by a function that is only stable, which Citus refuses there. */
bool citus_can_compare_in_merge(const ingot_relation *table, const ingot_column *column);

/* Returns the source of a DELETE, as it is written after FROM, in a form that Citus can join. */
const char *citus_deleting_source(ingot_scope *scope, const ingot_dml *dml);

/* Returns SQL for whether Citus manages the pg_class row `m`, and so allows no triggers on it. */
const char *citus_manages_table(const ingot_connection *connection);

/* Why changes to such a table cannot be captured. Each follows the table's name in a message. */
#define CITUS_ALLOWS_NO_TRIGGERS "is managed by Citus, which allows no triggers on it"
#define CITUS_DISTRIBUTES_IT "is distributed by Citus"
