/*
 * A connection: the adapter handle that materializations and adapters both send statements through.
 *
 * Every statement passes through the host, which logs it, refuses it after a cancel, and can make
 * it fail for the conformance kit. A statement whose result is not needed at once can be queued: it
 * then travels with the next one, in the same round trip, and its error surfaces there.
 *
 * Ownership: the host owns the connection. Results and errors go to `scope`, which is that of the
 * work that has borrowed the connection. What is passed in is copied where it must outlive the
 * call.
 *
 * Threads: one thread at a time.
 */
#ifndef INGOT_CONNECTION_H
#define INGOT_CONNECTION_H

#include <ingot/relation.h>

/* A result, as text. Booleans read "t" or "f", times are ISO 8601 with a space, bytes are \x hex,
 * intervals are ISO 8601 periods, and lists are written {a,"b c",NULL}. */
typedef struct ingot_rows {
    size_t size;
    ingot_columns columns; /* `name` and `family` are set; `type` may be NULL */
    size_t count;
    const char **cells; /* row by row; NULL is SQL's NULL */
    int64_t affected;   /* rows written or returned; -1 when the statement has no count */
} ingot_rows;

enum {
    INGOT_REUSED = 1U << 0, /* the same text recurs, so it is worth preparing */
    INGOT_SCRIPT =
        1U << 1, /* a user's text: may hold several statements, or forbid a transaction */
};

typedef struct ingot_statement {
    size_t size;
    const char *sql;
    ingot_names parameters; /* $1, $2, ... as text; a NULL item is SQL's NULL */
    uint32_t flags;
    ingot_rows *rows; /* filled when the statement has run; NULL if nobody wants them */
} ingot_statement;

typedef INGOT_LIST(const ingot_statement *) ingot_statements;

/* Flags of a transaction. Those of a nested one have no effect. */
enum {
    INGOT_SNAPSHOT = 1U << 0,  /* every statement sees the same committed rows */
    INGOT_READ_ONLY = 1U << 1, /* writes fail */
    INGOT_TRANSIENT =
        1U << 2, /* only working relations change: the commit need not await the disk */
    INGOT_IMPATIENT = 1U << 3, /* a wait for a lock soon ends in INGOT_RETRY */
};

enum {
    INGOT_LOG_DEBUG = 0, /* shown with --verbose */
    INGOT_LOG_INFO = 1,
    INGOT_LOG_WARNING = 2,
    INGOT_LOG_ERROR = 3,
    INGOT_LOG_NOTICE = 4, /* a warning about the whole run: the same words are shown only once */
};

/* What holds for every connection of a run. Read-only, and shared by all threads. */
typedef struct ingot_settings {
    size_t size;
    const char *project_directory; /* absolute */
    const char *project;
    const char *target;
    const char *run_id;
    const char *state_schema;
    const char *timezone;
    int64_t lock_wait_ms;
    int64_t statement_timeout_ms; /* 0 for none */

    /* Since ABI 1.1 */
    bool standby_readers;     /* a replica that is attached may have readers */
    bool allow_published_ddl; /* those who follow the database's changes are ready for its DDL */
} ingot_settings;

typedef struct ingot_adapter ingot_adapter;
typedef struct ingot_connection ingot_connection;

/* Append-only. Use the wrappers below. */
typedef struct ingot_connection_services {
    size_t size;
    ingot_rows *(*queue)(ingot_connection *connection, const char *sql,
                         const ingot_names *parameters, uint32_t flags, bool wants_rows);
    ingot_status (*flush)(ingot_connection *connection);
    ingot_status (*announce)(ingot_connection *connection, const char *sql);
    ingot_status (*begin)(ingot_connection *connection, uint32_t flags);
    ingot_status (*commit)(ingot_connection *connection);
    void (*rollback)(ingot_connection *connection);
    ingot_status (*pause)(ingot_connection *connection, int64_t milliseconds);
    void (*log)(ingot_connection *connection, int32_t level, const char *message);
} ingot_connection_services;

struct ingot_connection {
    size_t size;
    const ingot_connection_services *services;
    ingot_scope *scope;
    const ingot_settings *settings;
    const ingot_adapter *engine; /* the adapter's operations */
    int32_t depth;               /* of open transactions; 0 outside any */
    void *database;              /* the adapter's: what its `open` returned */
    void *session;               /* the adapter's: set by its `connect` */
    const char *database_name;   /* set by `connect` */
};

/* Sends what is queued. On failure the rest of the queue is dropped. */
static inline ingot_status ingot_flush(ingot_connection *connection)
{
    return connection->services->flush(connection);
}

/* Queues a statement. Queue writes only inside a transaction, whose commit sends them. */
static inline void ingot_queue(ingot_connection *connection, const char *sql)
{
    connection->services->queue(connection, sql, NULL, 0, false);
}

/* Queues a statement, and returns the rows that the next successful flush fills. */
static inline const ingot_rows *ingot_queue_query(ingot_connection *connection, const char *sql,
                                                  const ingot_names *parameters, uint32_t flags)
{
    return connection->services->queue(connection, sql, parameters, flags, true);
}

static inline ingot_status ingot_execute(ingot_connection *connection, const char *sql)
{
    ingot_queue(connection, sql);
    return ingot_flush(connection);
}

static inline ingot_status ingot_query(ingot_connection *connection, const char *sql,
                                       const ingot_rows **rows)
{
    *rows = ingot_queue_query(connection, sql, NULL, 0);
    return ingot_flush(connection);
}

static inline const char *ingot_cell(const ingot_rows *rows, size_t row, size_t column)
{
    return rows->cells[row * rows->columns.count + column];
}

/*
 * For adapters: flushes, then passes a statement by the host that the adapter is about to send by
 * other means, such as a COPY. Send it only on INGOT_OK.
 */
static inline ingot_status ingot_announce(ingot_connection *connection, const char *sql)
{
    return connection->services->announce(connection, sql);
}

/*
 * Transactions nest. Where the engine has no savepoints, rolling back an inner one dooms the outer.
 * A commit ends its level even when it fails. A materialization uses ingot_begin and
 * ingot_transact instead, which also keep the model's state in step.
 */
static inline ingot_status ingot_connection_begin(ingot_connection *connection, uint32_t flags)
{
    return connection->services->begin(connection, flags);
}

static inline ingot_status ingot_connection_commit(ingot_connection *connection)
{
    return connection->services->commit(connection);
}

/* Keeps the scope's error, and works after a cancel. */
static inline void ingot_connection_rollback(ingot_connection *connection)
{
    connection->services->rollback(connection);
}

/* Commits if `status` is INGOT_OK, and otherwise rolls back and returns it. */
static inline ingot_status ingot_connection_end(ingot_connection *connection, ingot_status status)
{
    if (status == INGOT_OK) {
        return ingot_connection_commit(connection);
    }
    ingot_connection_rollback(connection);
    return status;
}

/* Sleeps, or returns INGOT_CANCELLED as soon as the run is. 0 only asks. */
static inline ingot_status ingot_pause(ingot_connection *connection, int64_t milliseconds)
{
    return connection->services->pause(connection, milliseconds);
}

/* Writes to the log of the model that has the connection. */
#define ingot_connection_log(connection, level, ...)                                               \
    (connection)->services->log(connection, level, ingot_format((connection)->scope, __VA_ARGS__))

#endif
