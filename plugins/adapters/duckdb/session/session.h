/*
 * An open DuckDB database, and the workers' sessions with it.
 *
 * DuckDB runs inside this process and locks its file against all others, so what PostgreSQL keeps
 * on its server, such as claims, is kept here.
 */
#pragma once

#include <ingot/plugin.h>
#include <stdatomic.h>

#include "adbc/client.h"
#include "catalog/cache.h"

#define DUCKDB_STORAGE_SETTING "storage_compatibility_version"
/* The first format that holds VARIANT. Left to itself, DuckDB writes that of its version 1.0. */
#define DUCKDB_STORAGE_VERSION "v1.5.0"

typedef struct duckdb_session duckdb_session;

typedef struct duckdb_database {
    const char *path;      /* absolute; NULL in memory */
    ingot_value *options;  /* the driver's */
    atomic_bool has_state; /* the table of records exists */
    /* A schema has the database's name, so two-part names in it are ambiguous. */
    atomic_bool shares_name;
    duckdb_cache *cache;

    pthread_mutex_t lock; /* guards the rest */
    ingot_scope *scope;
    adbc_database adbc;
    const char *name;
    duckdb_session *sessions;
    size_t turns;                /* how many sessions are running a statement */
    const duckdb_session *alone; /* the one that runs alone, or waits to */
} duckdb_database;

/* A setting that DuckDB has only for the whole database. */
typedef struct duckdb_global {
    const char *name;
    const char *statement;
} duckdb_global;

struct duckdb_session {
    ingot_scope *scope;
    duckdb_database *database;
    adbc_connection link;
    adbc_connection aside; /* connected when it is first needed */

    INGOT_LIST(duckdb_global) globals;
    bool has_turn;
    bool may_have_moved; /* USE may have chosen another database */
    bool has_returned;   /* it had, and Ingot has switched back */

    bool in_transaction;
    /* These describe the open transaction. */
    bool has_failed;
    bool has_changed_rows;
    uint64_t new_table; /* duckdb_hash_name of the last one that it published */
    const duckdb_cached *uncommitted;

    /* Guarded by the database's lock. */
    uint64_t claimed; /* duckdb_hash_name, or 0 */
    duckdb_session *next;
};

static inline duckdb_session *duckdb_session_of(const ingot_connection *connection)
{
    return connection->session;
}

/* Loads the library. The file is opened by the first session, which may have to wait for it. */
ingot_status duckdb_new_database(ingot_scope *scope, const ingot_settings *settings,
                                 const ingot_value *options, const char *path,
                                 duckdb_database **database);
void duckdb_close(void *database);

/* `session` is zeroed but for its `scope`, which it now owns, and its `database`. */
ingot_status duckdb_start_session(ingot_connection *connection, duckdb_session *session);
/* Leaves the scope open. */
void duckdb_end_session(duckdb_session *session);

ingot_status duckdb_connect(ingot_connection *connection);
void duckdb_disconnect(ingot_connection *connection);
void duckdb_cancel(ingot_connection *connection);
