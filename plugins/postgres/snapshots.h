/*
 * Older snapshots. A transaction under REPEATABLE READ finds a table by the present catalog but
 * reads its rows by an old snapshot, so it sees a table that was filled since as empty.
 */
#ifndef POSTGRES_SNAPSHOTS_H
#define POSTGRES_SNAPSHOTS_H

#include "session.h"

/* Queues a query that has a row if another session may not see all that is committed now. */
const ingot_rows *postgres_queue_snapshot_check(ingot_connection *connection);

/* Waits briefly for those sessions' transactions. `process` is one that remains, or NULL. */
ingot_status postgres_outwait_snapshots(ingot_connection *connection, const char **process);

#endif
