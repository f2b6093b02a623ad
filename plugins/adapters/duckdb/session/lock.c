#include "session/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session/error.h"
#include "session/link.h"

enum { POLL_MS = 50, OTHER_PROGRAM_WAIT_MS = 1000 };

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

/* The process that has the file locked, or 0. */
static pid_t find_holder(duckdb_database *database)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    const int descriptor = open(database->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return 0;
    }
    const bool held = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    if (held && lock.l_pid == getpid()) {
        /* Closing any descriptor of the file would give up this process's lock on it. */
        int *kept = INGOT_NEW(database->scope, int);
        *kept = descriptor;
        ingot_on_close(database->scope, close_descriptor, kept);
    } else {
        close(descriptor);
    }
    return held ? lock.l_pid : 0;
}

static bool runs_this_program(ingot_scope *scope, pid_t process)
{
    struct stat ours;
    struct stat theirs;
    return stat("/proc/self/exe", &ours) == 0 &&
           stat(ingot_format(scope, "/proc/%d/exe", (int)process), &theirs) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

/* DuckDB refuses for good a file whose creation a kill or a full disk has cut short, so a new one
 * is made under another name. A log that an earlier file has left must not be replayed into it. */
static ingot_status create_file(ingot_scope *scope, duckdb_database *database, int folder)
{
    const char *unfinished = ingot_format(scope, "%s.unfinished", database->path);
    ingot_value *options = ingot_copy_value(scope, database->options);

    unlink(unfinished);
    unlink(ingot_format(scope, "%s.wal", database->path));
    ingot_put_text(scope, options, "path", unfinished);
    ingot_put_text(scope, options, DUCKDB_STORAGE_SETTING,
                   ingot_get_text(options, DUCKDB_STORAGE_SETTING, DUCKDB_STORAGE_VERSION));
    ingot_status status = adbc_open(scope, &database->adbc, options);
    adbc_close(&database->adbc);
    if (status == INGOT_OK && (rename(unfinished, database->path) != 0 || fsync(folder) != 0)) {
        status = ingot_fail(scope, "connection_failed", "cannot create DuckDB file \"%s\": %s",
                            database->path, strerror(errno));
    }
    unlink(unfinished);
    return status;
}

/* DuckDB gives a file a newer format only as it attaches it, and stores that only with a change. */
static ingot_status set_format(ingot_scope *scope, duckdb_database *database, const char *version)
{
    ingot_value *options = ingot_copy_value(scope, database->options);
    adbc_connection link = {0};

    ingot_put_text(scope, options, "path", ":memory:");
    INGOT_TRY(adbc_open(scope, &database->adbc, options));
    ingot_status status = adbc_connect(scope, &database->adbc, &link);
    if (status == INGOT_OK) {
        status = duckdb_run_direct(scope, &link,
                                   ingot_sql(scope,
                                             "ATTACH %L AS stored (STORAGE_VERSION %L);\n"
                                             "CREATE SCHEMA IF NOT EXISTS stored._ingot_upgrade;\n"
                                             "DROP SCHEMA stored._ingot_upgrade;\n"
                                             "CHECKPOINT stored",
                                             database->path, version),
                                   NULL);
    }
    adbc_disconnect(&link);
    adbc_close(&database->adbc);
    return status;
}

static ingot_status open_or_create(ingot_scope *scope, duckdb_database *database, int folder)
{
    const char *version = ingot_get_text(database->options, DUCKDB_STORAGE_SETTING, NULL);

    if (lstat(database->path, &(struct stat){0}) != 0 && errno == ENOENT) {
        INGOT_TRY(create_file(scope, database, folder));
    } else if (version != NULL) {
        INGOT_TRY(set_format(scope, database, version));
    }
    return adbc_open(scope, &database->adbc, database->options);
}

/* DuckDB's lock does not keep a process from opening a file twice, which would corrupt it. The
 * lock on the folder makes looking and opening one step. */
static ingot_status try_open(ingot_scope *scope, duckdb_database *database, pid_t *holder)
{
    const int folder = open(dirname(ingot_copy(scope, database->path)), O_RDONLY | O_CLOEXEC);
    if (folder < 0) {
        ingot_fail(scope, "connection_failed", "cannot open DuckDB file \"%s\": %s", database->path,
                   strerror(errno));
        return ingot_hint(scope, "create its folder, or correct the connection's `database`");
    }
    flock(folder, LOCK_EX);
    *holder = find_holder(database);
    const ingot_status status =
        *holder == 0 ? open_or_create(scope, database, folder) : INGOT_RETRY;
    close(folder);
    return status == INGOT_FAILED ? duckdb_explain(scope, NULL) : status;
}

static ingot_status refuse_held(ingot_scope *scope, const char *path, pid_t holder)
{
    if (holder == getpid()) {
        ingot_fail(scope, "connection_failed", "two connections name DuckDB file \"%s\"", path);
        return ingot_hint(scope, "use one connection for it, and a schema for each purpose");
    }
    ingot_fail(scope, "database_locked", "DuckDB file \"%s\" is locked by another process (PID %d)",
               path, (int)holder);
    return ingot_hint(scope, "only one process can use the file at a time: close it there, or "
                             "wait for that process to end");
}

ingot_status duckdb_open_file(ingot_connection *connection, duckdb_database *database)
{
    ingot_scope *scope = connection->scope;

    if (database->path == NULL) {
        return adbc_open(scope, &database->adbc, database->options);
    }
    for (int64_t waited = 0;; waited += POLL_MS) {
        pid_t holder = 0;
        const ingot_status status = try_open(scope, database, &holder);
        if (status != INGOT_RETRY) {
            return status;
        }
        if (holder == getpid() || waited >= connection->settings->lock_wait_ms ||
            (waited >= OTHER_PROGRAM_WAIT_MS && !runs_this_program(scope, holder))) {
            return refuse_held(scope, database->path, holder);
        }
        if (waited == OTHER_PROGRAM_WAIT_MS) {
            ingot_connection_log(connection, INGOT_LOG_NOTICE,
                                 "waiting for another run (PID %d) to close \"%s\"", (int)holder,
                                 database->path);
        }
        INGOT_TRY(ingot_pause(connection, POLL_MS));
    }
}
