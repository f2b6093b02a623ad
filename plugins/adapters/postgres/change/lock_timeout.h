/* Limits how long a statement waits for a lock. Readers queue behind a wait for an exclusive lock,
 * so it is better to give up soon and try again. */
#pragma once

#include "wire/session.h"

/* Queues a short limit on waits for locks, for the rest of the transaction. */
void postgres_limit_lock_waits(ingot_connection *connection);

/* Queued around work that locks readers out, which must be impatient even inside a caller's
 * transaction that is not. If the work fails, the rollback to its savepoint ends the impatience. */
void postgres_start_short_lock_timeout(ingot_connection *connection);
void postgres_end_short_lock_timeout(ingot_connection *connection);
