/* The SQL in a lineage, read again as a template. */
#pragma once

#include "execute/job.h"

/*
 * Each relation or function among the lineage's `parents` becomes a reference, whose name is as in
 * lineage_name. Without `parents`, those that `subject` reads today are looked for. NULL if the
 * lineage has no SQL, or if a secret was masked in it.
 */
const sql_template *stored_query_read(const job *self, const node *subject,
                                      const ingot_value *lineage);
