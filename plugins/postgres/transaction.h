/* The outermost transaction, and how long its statements wait for locks. */
#ifndef POSTGRES_TRANSACTION_H
#define POSTGRES_TRANSACTION_H

#include "session.h"

ingot_status postgres_begin(ingot_connection *connection, uint32_t flags);
ingot_status postgres_commit(ingot_connection *connection);
ingot_status postgres_rollback(ingot_connection *connection);

/* Queues a short limit on waits for locks, for the rest of the transaction. */
void postgres_limit_lock_waits(ingot_connection *connection);

/* Queued around work that locks readers out, which must be impatient even inside a caller's
 * transaction that is not. If the work fails, the rollback to its savepoint ends the impatience. */
void postgres_start_impatience(ingot_connection *connection);
void postgres_end_impatience(ingot_connection *connection);

#endif
