/* Limits how long a statement waits for a lock. Readers queue behind a wait for an exclusive lock,
 * so it is better to give up soon and try again. */
#pragma once

#include "wire/session.h"

/* Queues a short limit on waits for locks, for the rest of the transaction. */
void postgres_limit_lock_waits(ingot_connection *connection);

/* Call these around work that locks readers out. They apply the short limit even in a caller's
 * transaction that lacks it. If the work fails, the rollback to its savepoint lifts the limit. */
void postgres_start_short_lock_timeout(ingot_connection *connection);
void postgres_end_short_lock_timeout(ingot_connection *connection);
