#include "server/control.h"

#include <errno.h>
#include <fcntl.h>
#include <libpq-fe.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/programs.h"

/* The port only names the socket. */
#define PORT "5432"
#define SUPERUSER "ingot"

enum { POLL_MS = 2, PATIENCE_MS = 120000, LOG_LINES_SHOWN = 6 };

/* The lines of postmaster.pid. */
enum { PID_LINE = 0, DATA_LINE = 1, SOCKET_LINE = 4, STATUS_LINE = 7 };

const char *server_url(ingot_scope *scope, const char *socket_folder)
{
    return ingot_format(scope, "postgresql://" SUPERUSER "@/postgres?host=%s&port=" PORT,
                        socket_folder);
}

const char *server_libpq_url(ingot_scope *scope, const char *socket_folder)
{
    return ingot_format(scope, "%s&hostaddr=", server_url(scope, socket_folder));
}

static const char *pid_file(ingot_scope *scope, const server_paths *paths)
{
    return ingot_format(scope, "%s/postmaster.pid", paths->data);
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Whether any process of a server that we started is still alive. */
static bool is_occupied(const server_paths *paths)
{
    const int data = open_folder(paths->data);
    if (data < 0) {
        return false;
    }
    const bool occupied = !paths_lock(data, LOCK_SH | LOCK_NB);
    close(data);
    return occupied;
}

/* A pid may have been reused, or be that of a zombie. */
static bool is_postgres(ingot_scope *scope, pid_t pid)
{
    const ingot_names status = paths_read_lines(scope, ingot_format(scope, "/proc/%d/stat", pid));
    return pid > 0 && status.count > 0 && strstr(status.items[0], " (postgres) ") != NULL &&
           strstr(status.items[0], " (postgres) Z") == NULL;
}

static pid_t read_pid(const ingot_names *lines)
{
    return lines->count > PID_LINE ? (pid_t)strtol(lines->items[PID_LINE], NULL, 10) : 0;
}

bool server_is_reachable(const server_paths *paths, const postmaster *running)
{
    const char *socket = ingot_format(paths->scope, "%s/.s.PGSQL." PORT, running->socket_folder);
    return access(socket, F_OK) == 0;
}

static bool is_ready(ingot_scope *scope, const server_paths *paths, postmaster *found)
{
    const ingot_names lines = paths_read_lines(scope, pid_file(scope, paths));
    if (lines.count <= STATUS_LINE || strncmp(lines.items[STATUS_LINE], "ready", 5) != 0 ||
        !is_postgres(scope, read_pid(&lines))) {
        return false;
    }
    /* The file still says "ready" while the server recovers from the crash of a backend. */
    const char *folder = lines.items[SOCKET_LINE];
    if (PQping(server_libpq_url(scope, folder)) == PQPING_REJECT) {
        return false;
    }
    *found = (postmaster){read_pid(&lines), ingot_copy(paths->scope, folder)};
    return true;
}

static ingot_status fail_with_log(const server_paths *paths, const char *message)
{
    ingot_scope *scope = paths->scope;
    const ingot_names lines = paths_read_lines(scope, paths->log);
    ingot_buffer tail = ingot_new_buffer(scope);
    for (size_t i = lines.count > LOG_LINES_SHOWN ? lines.count - LOG_LINES_SHOWN : 0;
         i < lines.count; i++) {
        ingot_separate(&tail, "\n");
        ingot_append(&tail, lines.items[i]);
    }
    ingot_fail(scope, SERVER_ERROR, "%s", message);
    ingot_set_detail(scope, tail.length > 0 ? tail.text : NULL);
    return ingot_hint(scope, "see \"%s\"; deleting \"%s\" starts over with an empty database",
                      paths->log, paths->folder);
}

/* Waits until the server's processes are gone or, given `ready`, until it takes connections. */
static ingot_status await_state(const server_paths *paths, postmaster *ready)
{
    for (int waited = 0; is_occupied(paths); waited += POLL_MS) {
        ingot_scope *scope = ingot_open_scope(paths->scope);
        const bool settled = ready != NULL && is_ready(scope, paths, ready);
        ingot_close_scope(scope);
        if (settled) {
            break;
        }
        if (waited >= PATIENCE_MS) {
            return fail_with_log(paths, "the private server is neither ready nor stopped");
        }
        usleep(POLL_MS * 1000);
    }
    return INGOT_OK;
}

ingot_status server_find(const server_paths *paths, postmaster *found)
{
    *found = (postmaster){0};
    return await_state(paths, found);
}

/* A process closes its files, and so gives up its lock, some time before it has ended. */
static ingot_status await_exit(const server_paths *paths, pid_t pid)
{
    for (int waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
        ingot_scope *scope = ingot_open_scope(paths->scope);
        const bool alive = is_postgres(scope, pid);
        ingot_close_scope(scope);
        if (!alive) {
            return INGOT_OK;
        }
        usleep(POLL_MS * 1000);
    }
    return fail_with_log(paths, "the private server has not stopped");
}

ingot_status server_stop(const server_paths *paths, const postmaster *running)
{
    if (kill(running->pid, SIGINT) != 0 && errno != ESRCH) {
        return paths_fail(paths, "stop the server of", paths->data);
    }
    INGOT_TRY(await_state(paths, NULL));
    INGOT_TRY(await_exit(paths, running->pid));
    rmdir(running->socket_folder);
    return INGOT_OK;
}

static const char *choose_locale(void)
{
    const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (unicode == NULL) {
        return "--locale=C";
    }
    freelocale(unicode);
    return "--locale=C.UTF-8";
}

/* Opens and locks a data folder, and makes it the runner's alone, as the server demands. A copy of
 * a project often has another owner or mode. */
static ingot_status claim_folder(const server_paths *paths, const char *path, int *lock)
{
    struct stat status;
    *lock = open_folder(path);
    if (*lock < 0) {
        return paths_fail(paths, "open", path);
    }
    if (!paths_lock(*lock, LOCK_EX) || fstat(*lock, &status) != 0 || fchmod(*lock, 0700) != 0) {
        paths_fail(paths, "take over", path);
        close(*lock);
        return INGOT_FAILED;
    }
    if (status.st_uid != paths->runner.user) {
        paths_hand_over(paths, path);
    }
    return INGOT_OK;
}

/* Built aside and renamed, so that a kill never leaves half a database. */
static ingot_status create(const server_paths *paths, const char *programs)
{
    ingot_scope *scope = paths->scope;
    const char *options[] = {"--username",         SUPERUSER,         "--auth-local=trust",
                             "--auth-host=reject", "--encoding=UTF8", "--no-instructions",
                             choose_locale()};
    launch initdb = {
        .paths = paths,
        .program = ingot_format(scope, "%s/initdb", programs),
        .data = ingot_format(scope, "%s.new", paths->data),
        .options = {options, INGOT_COUNT(options)},
    };
    /* The initdb of a killed run may still be at work there; the lock waits for it. */
    if (access(initdb.data, F_OK) == 0) {
        INGOT_TRY(claim_folder(paths, initdb.data, &initdb.data_lock));
        close(initdb.data_lock);
        paths_remove(initdb.data);
    }
    if (mkdir(initdb.data, 0700) != 0) {
        return paths_fail(paths, "create", initdb.data);
    }
    INGOT_TRY(claim_folder(paths, initdb.data, &initdb.data_lock));
    bool succeeded = false;
    const ingot_status status = programs_run(&initdb, &succeeded);
    close(initdb.data_lock);
    INGOT_TRY(status);
    if (!succeeded) {
        return fail_with_log(paths, "the private server could not be created");
    }
    return rename(initdb.data, paths->data) == 0 ? INGOT_OK
                                                 : paths_fail(paths, "create", paths->data);
}

static bool is_same_folder(const char *left, const char *right)
{
    struct stat one;
    struct stat other;
    return stat(left, &one) == 0 && stat(right, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/*
 * The server trusts a pid file whose number belongs to any live process, as it may after a reboot
 * or in a copy of the project. We know that none of ours runs, so the file is stale, unless someone
 * has started a server on this folder by hand.
 */
static ingot_status clear_pid_file(const server_paths *paths)
{
    ingot_scope *scope = paths->scope;
    const ingot_names lines = paths_read_lines(scope, pid_file(scope, paths));
    if (lines.count > SOCKET_LINE && is_postgres(scope, read_pid(&lines)) &&
        is_same_folder(lines.items[DATA_LINE], paths->data) &&
        !ingot_equal(lines.items[SOCKET_LINE], paths_socket_folder(paths))) {
        ingot_fail(scope, SERVER_ERROR, "a server that Ingot did not start is using \"%s\"",
                   paths->data);
        return ingot_hint(scope, "stop process %d, or if it is another server, delete \"%s\"",
                          read_pid(&lines), pid_file(scope, paths));
    }
    unlink(pid_file(scope, paths));
    return INGOT_OK;
}

static ingot_status launch_server(const server_paths *paths, const char *programs,
                                  const char *socket_folder)
{
    /* Failed statements and their messages are not logged, because they may quote a secret. */
    const char *options[] = {
        "--listen_addresses=",
        "-p",
        PORT,
        ingot_format(paths->scope, "--unix_socket_directories=%s", socket_folder),
        "--log_min_messages=log",
        "--log_min_error_statement=panic"};
    launch server = {
        .paths = paths,
        .program = ingot_format(paths->scope, "%s/postgres", programs),
        .data = paths->data,
        .options = {options, INGOT_COUNT(options)},
    };
    INGOT_TRY(claim_folder(paths, paths->data, &server.data_lock));
    const ingot_status status = programs_start_server(&server, socket_folder);
    close(server.data_lock);
    return status;
}

/* After an upgrade of PostgreSQL, the programs at hand may be too new for the data. */
static ingot_status fail_to_start(const server_paths *paths, const char *programs)
{
    ingot_scope *scope = paths->scope;
    const char *version = programs_version_needed(paths);
    fail_with_log(paths, "the private server did not start");
    return ingot_hint(scope,
                      "its data needs the programs of PostgreSQL %s, and those in \"%s\" were run; "
                      "INGOT_POSTGRES_BIN names others\n%s",
                      version != NULL ? version : "that made it", programs, scope->error->hint);
}

ingot_status server_start(const server_paths *paths, postmaster *started)
{
    const char *programs = NULL;
    const char *socket_folder = NULL;
    INGOT_TRY(programs_find(paths, &programs));
    if (access(paths->data, F_OK) != 0) {
        INGOT_TRY(create(paths, programs));
    }
    INGOT_TRY(clear_pid_file(paths));
    INGOT_TRY(paths_make_socket_folder(paths, &socket_folder));
    INGOT_TRY(launch_server(paths, programs, socket_folder));
    INGOT_TRY(server_find(paths, started));
    if (started->pid == 0) {
        rmdir(socket_folder);
        return fail_to_start(paths, programs);
    }
    return INGOT_OK;
}
