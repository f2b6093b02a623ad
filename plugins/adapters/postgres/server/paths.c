#include "server/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PASSWD_ENTRY_SIZE = 16384 };

ingot_status paths_fail(const server_paths *self, const char *verb, const char *path)
{
    const int cause = errno;
    ingot_fail(self->scope, SERVER_ERROR, "cannot %s \"%s\" for the private server: %m", verb,
               path);
    if (cause == EACCES || cause == EPERM || cause == EROFS) {
        ingot_hint(self->scope,
                   "run as the user who owns \"%s\", or name a connection in ingot.toml",
                   self->folder);
    }
    return INGOT_FAILED;
}

/* By `name`, or with a NULL one by `user`. Root does not count. */
static bool find_account(ingot_scope *scope, const char *name, uid_t user, identity *found)
{
    struct passwd entry;
    struct passwd *result = NULL;
    char *storage = ingot_allocate(scope, PASSWD_ENTRY_SIZE);
    if (name != NULL) {
        getpwnam_r(name, &entry, storage, PASSWD_ENTRY_SIZE, &result);
    } else {
        getpwuid_r(user, &entry, storage, PASSWD_ENTRY_SIZE, &result);
    }
    if (result == NULL || entry.pw_uid == 0) {
        return false;
    }
    *found = (identity){entry.pw_uid, entry.pw_gid};
    return true;
}

static ingot_status choose_runner_for_root(server_paths *self, const char *project_directory)
{
    ingot_scope *scope = self->scope;
    struct stat status;
    if (stat(project_directory, &status) == 0) {
        self->owner = (identity){status.st_uid, status.st_gid};
    }
    if ((stat(self->data, &status) == 0 &&
         find_account(scope, NULL, status.st_uid, &self->runner)) ||
        find_account(scope, NULL, self->owner.user, &self->runner) ||
        find_account(scope, "postgres", 0, &self->runner) ||
        find_account(scope, "nobody", 0, &self->runner)) {
        return INGOT_OK;
    }
    ingot_fail(scope, SERVER_ERROR, "the private server cannot run as root");
    return ingot_hint(scope, "run Ingot as an ordinary user, or add a user named \"postgres\"");
}

ingot_status paths_locate(ingot_scope *scope, const char *project_directory, server_paths *self)
{
    const char *folder = ingot_format(scope, "%s/.ingot/postgres", project_directory);
    *self = (server_paths){
        .scope = scope,
        .folder = folder,
        .data = ingot_format(scope, "%s/data", folder),
        .log = ingot_format(scope, "%s/server.log", folder),
        .keep_running = ingot_format(scope, "%s/pinned", folder),
        .control_lock = ingot_format(scope, "%s/control.lock", folder),
        .users_lock = ingot_format(scope, "%s/users.lock", folder),
        .owner = {geteuid(), getegid()},
        .runner = {geteuid(), getegid()},
    };
    return geteuid() == 0 ? choose_runner_for_root(self, project_directory) : INGOT_OK;
}

static bool give(const char *path, identity to)
{
    return geteuid() != 0 || lchown(path, to.user, to.group) == 0;
}

ingot_status paths_create(const server_paths *self)
{
    const size_t parent_length = (size_t)(strrchr(self->folder, '/') - self->folder);
    const char *folders[] = {ingot_copy_bytes(self->scope, self->folder, parent_length),
                             self->folder};
    for (size_t i = 0; i < INGOT_COUNT(folders); i++) {
        if (mkdir(folders[i], 0755) == 0 ? !give(folders[i], self->owner) : errno != EEXIST) {
            return paths_fail(self, "create", folders[i]);
        }
    }
    return INGOT_OK;
}

ingot_status paths_open(const server_paths *self, const char *path, int flags, int *descriptor)
{
    *descriptor = open(path, flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (*descriptor < 0) {
        return paths_fail(self, "open", path);
    }
    give(path, self->owner);
    return INGOT_OK;
}

bool paths_lock(int descriptor, int operation)
{
    int result = 0;
    do {
        result = flock(descriptor, operation);
    } while (result != 0 && errno == EINTR);
    return result == 0;
}

/* The inode sets a project apart from a deleted one at the same path, whose server may linger. */
const char *paths_socket_folder(const server_paths *self)
{
    struct stat status = {0};
    stat(self->folder, &status);
    const char *key = ingot_format(self->scope, "%llu %llu", (unsigned long long)status.st_dev,
                                   (unsigned long long)status.st_ino);
    return ingot_format(self->scope, "/tmp/ingot-%u-%016llx", self->runner.user,
                        (unsigned long long)ingot_hash(self->scope, key));
}

ingot_status paths_make_socket_folder(const server_paths *self, const char **folder)
{
    *folder = paths_socket_folder(self);
    struct stat status;
    if (lstat(*folder, &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == self->runner.user) {
        paths_remove(*folder);
    }
    if (mkdir(*folder, 0700) != 0) {
        char *pattern = ingot_format(self->scope, "%s-XXXXXX", *folder);
        *folder = pattern;
        if (mkdtemp(pattern) == NULL) {
            return paths_fail(self, "create", *folder);
        }
    }
    return give(*folder, self->runner) ? INGOT_OK : paths_fail(self, "hand over", *folder);
}

/* Visits what a folder holds before the folder, and follows no links. */
static void walk(const char *tree, void (*visit)(const char *path, const void *argument),
                 const void *argument)
{
    FTS *walker = fts_open((char *[]){(char *)tree, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (walker == NULL) {
        return;
    }
    for (const FTSENT *entry = fts_read(walker); entry != NULL; entry = fts_read(walker)) {
        if (entry->fts_info != FTS_D) {
            visit(entry->fts_path, argument);
        }
    }
    fts_close(walker);
}

static void give_entry(const char *path, const void *to)
{
    give(path, *(const identity *)to);
}

static void remove_entry(const char *path, __attribute__((unused)) const void *argument)
{
    remove(path);
}

void paths_hand_over(const server_paths *self, const char *tree)
{
    walk(tree, give_entry, &self->runner);
}

void paths_remove(const char *tree)
{
    walk(tree, remove_entry, NULL);
}

ingot_names paths_read_lines(ingot_scope *scope, const char *path)
{
    ingot_names lines = {0};
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return lines;
    }
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) >= 0) {
        INGOT_PUSH(scope, lines, ingot_copy_bytes(scope, line, strcspn(line, "\n")));
    }
    free(line);
    fclose(file);
    return lines;
}
