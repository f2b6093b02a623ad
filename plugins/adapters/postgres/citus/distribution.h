/*
 * Citus: the header keys that spread a table over workers, and how working tables follow them.
 *
 * Citus does the distributed work. The adapter only sees to it that a staged table or a delta lies
 * beside its destination, so that loading, auditing and merging it can stay on the workers.
 */
#pragma once

#include "wire/session.h"

/* All zeros is an ordinary table, on the coordinator. */
typedef struct postgres_distribution {
    bool replicated;    /* a reference table */
    const char *column; /* of a distributed table */
    const char *group;  /* of one that exists: its co-location group */
    const char *beside; /* of one to be made: the table to co-locate it with, as SQL, or NULL */
} postgres_distribution;

static inline bool citus_is_on_workers(const postgres_distribution *distribution)
{
    return distribution->replicated || distribution->column != NULL;
}

extern const ingot_option citus_header_options[];

ingot_status citus_check_header(ingot_scope *scope, const ingot_value *header);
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

/* Sends or queues `insert`, which copies the rows of `source` (as after FROM) into a table of this
 * distribution. A NULL in the distribution column is an error. */
ingot_status citus_checked_insert(ingot_connection *connection,
                                  const postgres_distribution *distribution, const char *insert,
                                  const char *source, const ingot_rows **result);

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
