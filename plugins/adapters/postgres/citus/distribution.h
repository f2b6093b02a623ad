/*
 * Citus: the header keys that spread a table over workers, and how working tables follow them.
 *
 * Citus does the distributed work. The adapter only sees to it that a staged table or a delta lies
 * beside its destination, so that loading, auditing and merging it can stay on the workers.
 */
#pragma once

#include "catalog/attachments.h"
#include "catalog/catalog.h"

ingot_status citus_needs_rebuild(ingot_connection *connection, const ingot_staging *staging,
                                 const char **reason);

/* A relation's distribution, in two halves around a flush. Without Citus the rows are NULL. */
const ingot_rows *citus_queue_distribution(ingot_connection *connection,
                                           const ingot_relation *relation);
postgres_distribution citus_read_distribution(const ingot_rows *rows);

/* Whether the working table may be spread, so that its columns must be known before it is made. */
bool citus_may_distribute(ingot_connection *connection, const ingot_staging *staging);

/* Chooses for a working table with these columns. */
ingot_status citus_choose_distribution(ingot_connection *connection, const ingot_staging *staging,
                                       const ingot_columns *columns, postgres_distribution *chosen);

/* Queues the spreading of a working table that is empty, and whose rows will be converted to its
 * types. A delta's distribution column first takes the wider type of its destination's, since only
 * tables that agree on that type can lie together. */
ingot_status citus_distribute_staged(ingot_connection *connection, const ingot_staging *staging,
                                     postgres_distribution *chosen);

/* Queues the spreading of an empty table. */
void citus_distribute(ingot_connection *connection, const ingot_relation *table,
                      const postgres_distribution *distribution);

/* Whether a table of this distribution takes an action of ALTER TABLE, such as "SET STATISTICS 7",
 * on `column`, which is NULL for the whole table. */
bool citus_takes_action(const postgres_distribution *distribution, const char *column,
                        const char *action);

/* Refuses to drop or retype the table's distribution column. */
ingot_status citus_check_distribution_stays(ingot_scope *scope, const ingot_relation *table,
                                            const ingot_names *changed_columns);

/* A relation that has not been inspected counts as an ordinary table. */
const postgres_distribution *citus_distribution_of(const ingot_relation *table);

/* Whether two tables that exist keep their rows in the same places. */
bool citus_same_distribution(const postgres_distribution *old, const postgres_distribution *new);

/* Fails because a table that must stay the same object cannot get another distribution. */
ingot_status citus_refuse_redistribution(ingot_scope *scope, const postgres_attachments *table);

/* Returns the warning that an action of ALTER TABLE was not carried over to a new table. */
const char *citus_describe_loss(ingot_scope *scope, const char *action);
