/*
 * A session: one libpq connection, and what has been learned of the server at its other end.
 *
 * Between two calls of the adapter the link is idle, blocking, and outside pipeline mode, so code
 * that speaks the protocol itself (COPY) may use it directly after ingot_announce.
 */
#ifndef POSTGRES_SESSION_H
#define POSTGRES_SESSION_H

#include <ingot/plugin.h>
#include <libpq-fe.h>

/* The longest name that the server keeps, in bytes. */
enum { POSTGRES_NAME_LIMIT = 63 };

typedef struct postgres_session {
    ingot_scope *scope; /* lives until the disconnect */
    PGconn *link;
    /* Behind a pooler nothing outlives a transaction, not even the session's settings: open one
     * (ingot_connection_begin) around any statement that is sent past `execute`. */
    bool pooled;
    bool citus;
} postgres_session;

static inline postgres_session *postgres_session_of(const ingot_connection *connection)
{
    return connection->session;
}

#endif
