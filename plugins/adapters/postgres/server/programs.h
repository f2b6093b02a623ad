/* Finds PostgreSQL's programs, and runs them as the user that the private server runs as. */
#pragma once

#include "server/paths.h"

/* The major version that made the server's data; NULL if there is none yet. */
const char *programs_version_needed(const server_paths *paths);

/* The folder of `postgres`, `initdb` and `psql`, of the version that made the data if there is
 * any. */
ingot_status programs_find(const server_paths *paths, const char **folder);

/* One run of a program on a data folder. */
typedef struct launch {
    const server_paths *paths;
    const char *program;
    const char *data;
    int data_lock;       /* that folder, open and locked: the program's processes inherit it */
    ingot_names options; /* after -D and the folder */
} launch;

/* Runs the program to its end, with its output in the server's log. */
ingot_status programs_run(const launch *request, bool *succeeded);

/* Starts the server under a keeper: a process that stops it, and removes `socket_folder`, if its
 * last user is killed before it can do so itself. */
ingot_status programs_start_server(const launch *request, const char *socket_folder);
