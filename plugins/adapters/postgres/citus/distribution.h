/*
 * Decides how a working table is distributed, and distributes it.
 *
 * Citus does the distributed work. The adapter only co-locates a staged table or a delta with its
 * destination, so that loading, auditing and merging it can stay on the workers.
 */
#pragma once

#include "catalog/attachments.h"
#include "catalog/catalog.h"

ingot_status citus_needs_rebuild(ingot_connection *connection, const ingot_staging *staging,
                                 const char **reason);

/* The first queues a query for a relation's distribution, or returns NULL without Citus. The second
 * reads its rows after a flush. */
const ingot_rows *citus_queue_distribution(ingot_connection *connection,
                                           const ingot_relation *relation);
postgres_distribution citus_read_distribution(const ingot_rows *rows);

/* Whether the working table may go to the workers. If so, its columns must be known before it is
 * filled. */
bool citus_may_distribute(ingot_connection *connection, const ingot_staging *staging);

/* Chooses the distribution of a working table with these columns. */
ingot_status citus_choose_distribution(ingot_connection *connection, const ingot_staging *staging,
                                       const ingot_columns *columns, postgres_distribution *chosen);

/* Distributes a working table that is still empty. A delta's distribution column first takes the
 * wider type of its destination's, since co-located tables must agree on that type. */
ingot_status citus_distribute_staged(ingot_connection *connection, const ingot_staging *staging,
                                     postgres_distribution *chosen);

/* Queues the statement that distributes an empty table. */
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

/* Sends or queues `insert`, which copies the rows of `source` (as after FROM) into a table of this
 * distribution. A NULL in the distribution column is an error. */
ingot_status citus_checked_insert(ingot_connection *connection,
                                  const postgres_distribution *distribution, const char *insert,
                                  const char *source, const ingot_rows **result);

/* Each shard is sampled by itself, so at this target they still give a larger sample than one
 * table does by default. */
enum { CITUS_STATISTICS_TARGET = 10 };
