/* SQL for the rows of a query that logged changes may have touched. */
#pragma once

#include "analysis/lineage.h"

/* One log for each table, with the columns that it takes to compute `key`. */
ingot_change_logs touched_logs(ingot_scope *scope, const lineage *traced, const field_list *key,
                               const ingot_relation *view);

/*
 * A query with the fields of `key`, under their aliases, that holds at least every value whose rows
 * differ from what they were before the logged changes. The logs are inspected, and one has
 * entries.
 */
const char *touched_sql(ingot_scope *scope, const lineage *traced, const field_list *key,
                        const ingot_change_logs *logs);
