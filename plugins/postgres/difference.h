/* Gives a table the staged rows by writing only those that differ, unless most do. */
#ifndef POSTGRES_DIFFERENCE_H
#define POSTGRES_DIFFERENCE_H

#include "session.h"

/* Queues the question of how the table's rows can be compared, for the function below. */
const ingot_rows *postgres_queue_comparison(ingot_connection *connection,
                                            const ingot_relation *table);

/*
 * Queues the writing of the `written` columns, and returns rows whose one cell will count what was
 * deleted and inserted. Returns NULL, and queues nothing, if this table's rows cannot be compared.
 * No other session may write to either table.
 */
const ingot_rows *postgres_write_difference(ingot_connection *connection,
                                            const ingot_relation *table,
                                            const ingot_relation *staged,
                                            const ingot_names *written,
                                            const ingot_rows *comparison);

#endif
