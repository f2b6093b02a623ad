/* The outermost transaction, and how long its statements wait for locks. */
#pragma once

#include "wire/session.h"

ingot_status postgres_begin(ingot_connection *connection, uint32_t flags);
ingot_status postgres_commit(ingot_connection *connection);
ingot_status postgres_rollback(ingot_connection *connection);

/* A commit awaits the disk if its transaction has written anything, even to drop a temporary delta.
 * So that drop comes last, when it is known whether all the rest has changed nothing. The second
 * function returns whether it has taken the drop on. */
void postgres_note_delta(ingot_connection *connection, const ingot_relation *temporary);
bool postgres_drop_at_commit(ingot_connection *connection, const ingot_relation *relation);

/* Queues a short limit on waits for locks, for the rest of the transaction. */
void postgres_limit_lock_waits(ingot_connection *connection);

/* Queued around work that locks readers out, which must be impatient even inside a caller's
 * transaction that is not. If the work fails, the rollback to its savepoint ends the impatience. */
void postgres_start_short_lock_timeout(ingot_connection *connection);
void postgres_end_short_lock_timeout(ingot_connection *connection);
