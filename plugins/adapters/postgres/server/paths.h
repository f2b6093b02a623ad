/* Where a project's private server keeps its files, and whose they are. */
#pragma once

#include <ingot/toolkit.h>
#include <sys/types.h>

#define SERVER_ERROR "private_server"

typedef struct identity {
    uid_t user;
    gid_t group;
} identity;

typedef struct server_paths {
    ingot_scope *scope;
    const char *folder;
    const char *data;
    const char *log;
    const char *keep_running; /* exists while the server is to outlive its users */
    const char *control_lock;
    const char *users_lock;
    identity owner;  /* of the project: what root creates there is handed to them */
    identity runner; /* of the server, which refuses to run as root */
} server_paths;

/* Creates nothing. */
ingot_status paths_locate(ingot_scope *scope, const char *project_directory, server_paths *self);
ingot_status paths_create(const server_paths *self);

/* Opens one of the server's files, creating it if need be. */
ingot_status paths_open(const server_paths *self, const char *path, int flags, int *descriptor);
/* flock, which a signal does not cut short. False if LOCK_NB met another holder. */
bool paths_lock(int descriptor, int operation);

/* A socket's path must be short, and the runner must reach it, so it is not in the project. */
const char *paths_socket_folder(const server_paths *self);
/* Makes that folder. If someone else has taken its name, makes and returns another. */
ingot_status paths_make_socket_folder(const server_paths *self, const char **folder);

/* Gives a tree to the runner; only root can. */
void paths_hand_over(const server_paths *self, const char *tree);
void paths_remove(const char *tree);

/* A small file's lines, empty ones too; none if it cannot be read. */
ingot_names paths_read_lines(ingot_scope *scope, const char *path);
/* Fails with `errno`, as in: cannot `verb` "path": reason. */
ingot_status paths_fail(const server_paths *self, const char *verb, const char *path);
