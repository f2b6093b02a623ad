/* The host's side of an ingot_connection. Private to this layer. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "connection/pool.h"

typedef struct transaction_level {
    int64_t savepoint;   /* its number; 0 for the outermost, or where the engine has none */
    size_t queue_length; /* when it began */
    int64_t sends;       /* when it began: while this holds, the engine has seen none of it */
} transaction_level;

typedef struct engine_link {
    ingot_connection public;
    const ingot_adapter *adapter; /* as its plugin made it; `public.engine` is the guarded copy */
    const borrower *borrower;
    atomic_bool *cancelled; /* the pool's */

    pthread_mutex_t lock; /* held to change the next two, and while another thread cancels */
    bool connected;
    int shields;

    ingot_scope *scope; /* lasts as long as the link */
    INGOT_LIST(transaction_level) levels;
    bool doomed;  /* an inner transaction could not be undone, so the outer must not commit */
    bool tainted; /* a user's statement may have changed the session */
    int64_t sends;
    int64_t savepoints;
    int64_t last_used; /* by the monotonic clock */

    statement_watcher watcher; /* may be NULL */
    void *watcher_argument;
    const ingot_error *refusal; /* of something in the queue */

    ingot_scope *queue_scope; /* NULL while nothing is queued */
    INGOT_LIST(ingot_statement *) queue;
} engine_link;

extern const ingot_connection_services link_services;

void link_disconnect(engine_link *self);
/* Disconnects it if it has been idle, and the engine or the network has dropped it meanwhile. */
void link_probe(engine_link *self);
