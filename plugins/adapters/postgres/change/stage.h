/* Creates working relations. Other roles cannot read one, and its purpose decides how it is
 * stored. */
#pragma once

#include "catalog/catalog.h"

ingot_status postgres_stage(ingot_connection *connection, ingot_staging *staging,
                            const ingot_rows **result);

/* Creates `staging->relation` empty, with `columns` (each has a `type`), distributed if the header
 * asks. May leave statements queued, and may rename it: read `relation->sql` afterwards. */
ingot_status postgres_create_working_table(ingot_connection *connection, ingot_staging *staging,
                                           const ingot_columns *columns);

/* Queues what must follow the last row of a working table, in the transaction that filled it. */
void postgres_finish_working_table(ingot_connection *connection, const ingot_staging *staging);

/* Queues an ANALYZE whose sample suits a table of this many rows, which is -1 if unknown. */
void postgres_analyze(ingot_connection *connection, const ingot_relation *relation, int64_t rows,
                      const postgres_distribution *distribution);
