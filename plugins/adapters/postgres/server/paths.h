/* Where a project's private server keeps its files, and whose they are. */
#pragma once

#include <ingot/toolkit.h>
#include <sys/types.h>

#define SITE_ERROR "private_server"

typedef struct identity {
    uid_t user;
    gid_t group;
} identity;

typedef struct site {
    ingot_scope *scope;
    const char *folder;
    const char *data;
    const char *log;
    const char *pin; /* exists while the server is to outlive its users */
    const char *control_lock;
    const char *users_lock;
    identity owner;  /* of the project: what root creates there is handed to them */
    identity runner; /* of the server, which refuses to run as root */
} site;

/* Creates nothing. */
ingot_status site_locate(ingot_scope *scope, const char *project_directory, site *self);
ingot_status site_create(const site *self);

/* Opens one of the site's files, creating it if need be. */
ingot_status site_open(const site *self, const char *path, int flags, int *descriptor);
/* flock, which a signal does not cut short. False if LOCK_NB met another holder. */
bool site_lock(int descriptor, int operation);

/* A socket's path must be short, and the runner must reach it, so it is not in the project. */
const char *site_socket_folder(const site *self);
/* Makes that folder. If someone else has taken its name, makes and returns another. */
ingot_status site_make_socket_folder(const site *self, const char **folder);

/* Gives a tree to the runner; only root can. */
void site_hand_over(const site *self, const char *tree);
void site_remove(const char *tree);

/* A small file's lines, empty ones too; none if it cannot be read. */
ingot_names site_read_lines(ingot_scope *scope, const char *path);
/* Fails with `errno`, as in: cannot `verb` "path": reason. */
ingot_status site_fail(const site *self, const char *verb, const char *path);
