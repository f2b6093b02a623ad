/* What a session must do when its server is a Citus coordinator. The functions that queue
 * statements do nothing on any other server. */
#pragma once

#include "wire/session.h"

/* SQL for whether the database has Citus. */
#define CITUS_IS_INSTALLED "to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL"

/* Rows for the session's `more_settings`. On a server without Citus their values are NULL. */
extern const char citus_settings[];

/* Marks the session as one with a coordinator. Call it only if the database has Citus. */
void citus_start_session(ingot_connection *connection);

/* Queues a limit on the workers' waits for locks, for the rest of the transaction block. It also
 * applies on the coordinator, until set_config sets another there. */
void citus_limit_lock_waits(ingot_connection *connection);

/* Queues a setting that lets the rest of the transaction change views and names as well as
 * shards. */
void citus_use_one_connection_per_node(ingot_connection *connection);

/* Queues a setting that lets the rest of the transaction give a table this name. It must come
 * before any work on a shard. */
void citus_allow_long_name(ingot_connection *connection, const char *name);

/* Citus closes all but one connection to each worker when a transaction ends. The first function
 * keeps open the connections that staged a delta. The second closes them when the present
 * transaction ends. */
void citus_keep_worker_connections(ingot_connection *connection);
void citus_close_worker_connections(ingot_connection *connection);

/* Queues the recovery of commits that a lost node or connection left half done. Until then, the
 * state on the coordinator describes rows that some shards do not show. */
void citus_finish_commits(ingot_connection *connection);
