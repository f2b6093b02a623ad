/* Gives a table the staged rows by writing only those that differ, unless most do. */
#pragma once

#include "wire/session.h"

/* Queues a query that tells postgres_plan_difference how the table's rows can be compared. */
const ingot_rows *postgres_queue_comparison(ingot_connection *connection,
                                            const ingot_relation *table);

typedef struct postgres_difference postgres_difference;

/* Plans a comparison of the `written` columns. Returns NULL if this table's rows cannot be
 * compared. */
const postgres_difference *postgres_plan_difference(ingot_connection *connection,
                                                    const ingot_relation *table,
                                                    const ingot_relation *staged,
                                                    const ingot_names *written,
                                                    const ingot_rows *comparison);

/* A query that counts the rows which writing it would delete. */
const char *postgres_count_difference(ingot_scope *scope, const postgres_difference *difference,
                                      bool insertions_too);

/* Queues the writing, and returns rows whose one cell will count what was deleted and inserted. No
 * other session may write to either table. */
const ingot_rows *postgres_write_difference(ingot_connection *connection,
                                            const postgres_difference *difference);
