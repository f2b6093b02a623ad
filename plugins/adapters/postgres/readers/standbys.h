/*
 * An exclusive lock is replayed on a standby, which then cancels the queries that hold the table.
 *
 * The primary cannot see those queries. With hot_standby_feedback it does learn of the standby's
 * oldest snapshot, so a change can wait until all that were open at its first attempt have ended.
 */
#pragma once

#include "wire/session.h"

/* Fails with INGOT_RETRY while a standby reports a snapshot from before the first attempt. The
 * session remembers that moment, as `standby_horizon`, until the change has committed. */
ingot_status postgres_await_standbys(ingot_connection *connection);
