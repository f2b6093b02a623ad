/*
 * The connections of a run.
 *
 * A pool opens each endpoint once. Each thread takes a `connection_set` from it, and keeps the
 * set's connections for the whole run. Everything closes with the scope that the pool was made in.
 *
 *     connection_set *set = pool_add_set(pool_new(scope, endpoints, settings));
 *     connection_set_lend(set, &(borrower){.scope = scope});
 *     INGOT_TRY(connection_set_get(set, endpoint, &connection));
 */
#pragma once

#include "connection/interceptor.h"
#include "plugin/endpoint.h"

typedef struct pool pool;
typedef struct connection_set connection_set;

/* Whoever is using a set. */
typedef struct borrower {
    ingot_scope *scope;
    void (*log)(void *argument, int32_t level, const char *message); /* may be NULL */
    /* Asked before a relation is dropped, renamed or replaced; may be NULL. */
    ingot_status (*guard)(void *argument, ingot_connection *connection,
                          const ingot_relation *relation, bool keeps_table);
    void *argument;
    bool logs_statements;
    int64_t *round_trips; /* a counter to raise; may be NULL */
    interceptor interceptor;
} borrower;

pool *pool_new(ingot_scope *scope, const endpoint_list *endpoints, const ingot_settings *settings);
/* pool_add_set always adds a set, and pool_set does so only if need be. Call them on the pool's own
 * thread, while no other uses the pool. */
connection_set *pool_add_set(pool *self);
connection_set *pool_set(pool *self, size_t index);

/* Refuses further statements and cancels the running ones. Any thread may call it. Repeat the call
 * until the work has stopped, because an engine ignores a cancel that arrives before its
 * statement. */
void pool_cancel(pool *self);
/* Makes a cancelled pool fit for another run. */
void pool_resume(pool *self);
bool pool_is_cancelled(const pool *self);

void connection_set_lend(connection_set *self, const borrower *to);
/* Changes only where results and errors go. */
void connection_set_use_scope(connection_set *self, ingot_scope *scope);
/* Ends the borrower's use. What it left queued goes with the next borrower's first statement. */
void connection_set_return(connection_set *self);
/* Sends what was left queued, before the thread waits or ends. */
void connection_set_settle(connection_set *self, ingot_scope *scope);

/* Connects if the set has no live connection to the endpoint. */
ingot_status connection_set_get(connection_set *self, const endpoint *to,
                                ingot_connection **connection);

/* A watcher sees each statement as it is queued. If it returns an error, the next flush sends
 * nothing and fails with that error. It may begin or end a transaction first, and may set
 * `*withheld` to keep the statement out of the queue. `withheld` is NULL for a statement that is
 * only announced, and not queued. */
typedef const ingot_error *(*statement_watcher)(void *argument, const char *sql, uint32_t flags,
                                                bool *withheld);
/* A NULL `watcher` ends the watch. */
void connection_watch(ingot_connection *connection, statement_watcher watcher, void *argument);

/* While a connection is shielded, a cancel leaves it alone, so that it can clean up. */
void connection_shield(ingot_connection *connection, bool shielded);
/* Closes the connection, which releases its claim. The set connects again when it is next asked. */
void connection_drop(ingot_connection *connection);
bool connection_is_lost(const ingot_connection *connection);
/* Runs a user's own SQL, which may be several statements. `rows` may be NULL. */
ingot_status connection_run_script(ingot_connection *connection, const char *sql,
                                   const ingot_rows **rows);
