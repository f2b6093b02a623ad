/* Ingot's records: one table, ingot_state, in the state schema. */
#pragma once

#include "wire/session.h"

/* The table's qualified name; NULL when it was found missing and not made. */
const char *postgres_state_table(const ingot_connection *connection);

/* The first queues a query for a destination's records, or returns NULL if there is no state table.
 * The second reads its rows after a flush. */
const ingot_rows *postgres_queue_records(ingot_connection *connection,
                                         const ingot_relation *destination);
ingot_records postgres_collect_records(ingot_scope *scope, const ingot_rows *rows);

/* Fails if making the table now would halt a subscriber. */
ingot_status postgres_admit_new_state(ingot_connection *connection);

ingot_status postgres_open_state(ingot_connection *connection, bool create);
ingot_status postgres_read_records(ingot_connection *connection, const char *kind,
                                   const ingot_relation *destination, ingot_records *records);
ingot_status postgres_write_record(ingot_connection *connection, const ingot_record *record);
