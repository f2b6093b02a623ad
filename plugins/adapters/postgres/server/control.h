/* Creates, starts and stops a project's private server. The caller holds its control lock. */
#pragma once

#include "server/paths.h"

typedef struct postmaster {
    pid_t pid; /* 0 if no server is running */
    const char *socket_folder;
} postmaster;

/* The running server, if any. Waits for one that is starting, stopping or recovering. */
ingot_status server_find(const server_paths *paths, postmaster *found);
/* No server may be running yet. */
ingot_status server_start(const server_paths *paths, postmaster *started);
ingot_status server_stop(const server_paths *paths, const postmaster *running);

/* False if the socket was deleted from under the server, as by a cleaner of /tmp. */
bool server_is_reachable(const server_paths *paths, const postmaster *running);
/* For any client. */
const char *server_url(ingot_scope *scope, const char *socket_folder);
/* For libpq, which would otherwise let PGHOSTADDR lead it to another server. */
const char *server_libpq_url(ingot_scope *scope, const char *socket_folder);
