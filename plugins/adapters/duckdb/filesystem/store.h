/*
 * A worker's session with the connection's folder.
 *
 * It has a private DuckDB in memory, where rows are staged and each destination is a view over its
 * files, so the host audits both as it would anywhere. A transaction writes new files to the
 * session's workspace, and changes one dataset, which its commit saves.
 */
#pragma once

#include "filesystem/dataset.h"
#include "session/session.h"

typedef struct store_session {
    duckdb_session engine;
    const char *root;
    const char *format;
    const char *workspace;
    int workspace_lock; /* -1 until something is written */
    int claim_lock;     /* -1 without a claim */
    dataset *claimed;   /* as the claim found it, in a scope of its own */
    int64_t serial;

    /* Of the open transaction. */
    bool transient;
    dataset *pending; /* in a scope of its own */
} store_session;

static inline store_session *store_of(const ingot_connection *connection)
{
    return connection->session;
}

ingot_status store_open(ingot_scope *scope, const ingot_settings *settings,
                        const ingot_value *options, void **database);
void store_close(void *database);
ingot_status store_connect(ingot_connection *connection);
void store_disconnect(ingot_connection *connection);

ingot_status store_begin(ingot_connection *connection, uint32_t flags);
ingot_status store_commit(ingot_connection *connection);
ingot_status store_rollback(ingot_connection *connection);

ingot_status store_open_state(ingot_connection *connection, bool create);
ingot_status store_read_records(ingot_connection *connection, const char *kind,
                                const ingot_relation *destination, ingot_records *records);
ingot_status store_write_record(ingot_connection *connection, const ingot_record *record);
ingot_status store_claim(ingot_connection *connection, ingot_claim *claim);
ingot_status store_release(ingot_connection *connection);

/* The dataset as the open transaction, if any, has left it. */
ingot_status store_read(ingot_connection *connection, const ingot_relation *named, dataset **found);
/* Likewise, for the transaction to change. */
ingot_status store_edit(ingot_connection *connection, const ingot_relation *named, dataset **found);

/* An empty folder in the workspace, which goes when the transaction ends. */
ingot_status store_new_folder(ingot_connection *connection, const char **folder);

/* Returns the status. After a failure, it moves the error from the dataset's scope to the
 * connection's. */
ingot_status store_pass_on(ingot_connection *connection, const dataset *from, ingot_status status);
