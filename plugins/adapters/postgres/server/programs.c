#include "server/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The descriptor on which a child has its data folder open, and a path to that folder which works
 * without access to the folders above it. */
#define DATA_DESCRIPTOR 3
#define DATA_BY_DESCRIPTOR "/proc/self/fd/3"

enum { DATA_ARGUMENT = 2, CANNOT_RUN = 127 };

static const char *program_in(ingot_scope *scope, const char *folder)
{
    const char *program = ingot_format(scope, "%s/postgres", folder);
    return access(program, X_OK) == 0 ? program : NULL;
}

/* Distributions keep each version's programs in a folder of its own, off the PATH. */
static const char *find_installed(ingot_scope *scope, const char *version)
{
    static const char *const layouts[] = {"/usr/lib/postgresql/%s/bin", "/usr/pgsql-%s/bin"};
    const char *newest = NULL;
    for (size_t i = 0; i < INGOT_COUNT(layouts) && newest == NULL; i++) {
        glob_t found = {0};
        glob(ingot_format(scope, layouts[i], version), 0, NULL, &found);
        for (size_t each = 0; each < found.gl_pathc; each++) {
            const char *folder = found.gl_pathv[each];
            if (program_in(scope, folder) && (newest == NULL || strverscmp(folder, newest) > 0)) {
                newest = ingot_copy(scope, folder);
            }
        }
        globfree(&found);
    }
    return newest;
}

static const char *find_on_path(ingot_scope *scope)
{
    for (char *rest = ingot_copy(scope, getenv("PATH")); rest != NULL;) {
        const char *folder = strsep(&rest, ":");
        if (folder[0] == '/' && program_in(scope, folder) != NULL) {
            return folder;
        }
    }
    return NULL;
}

const char *programs_version_needed(const server_paths *paths)
{
    const ingot_names lines =
        paths_read_lines(paths->scope, ingot_format(paths->scope, "%s/PG_VERSION", paths->data));
    return lines.count > 0 ? lines.items[0] : NULL;
}

ingot_status programs_find(const server_paths *paths, const char **folder)
{
    ingot_scope *scope = paths->scope;
    *folder = getenv("INGOT_POSTGRES_BIN");
    if (*folder != NULL && **folder != '\0') {
        if (**folder == '/' && program_in(scope, *folder) != NULL) {
            return INGOT_OK;
        }
        ingot_fail(scope, SERVER_ERROR, "\"%s\" does not hold PostgreSQL's server", *folder);
        return ingot_hint(scope, "set INGOT_POSTGRES_BIN to the full path of the folder of "
                                 "`postgres` and `initdb`, or unset it");
    }

    const char *version = programs_version_needed(paths);
    *folder = find_installed(scope, version != NULL ? version : "*");
    if (*folder == NULL) {
        *folder = find_on_path(scope);
    }
    if (*folder != NULL) {
        return INGOT_OK;
    }
    const char *package = version ? ingot_format(scope, "postgresql-%s", version) : "postgresql";
    ingot_fail(scope, SERVER_ERROR, "the project names no connection, and %s is not installed",
               package);
    return ingot_hint(scope,
                      "install the package %s, set INGOT_POSTGRES_BIN to the folder of its "
                      "programs, or add [connections.main] to ingot.toml",
                      package);
}

/*
 * From here to the next mark, code runs between fork and exec in a process that may have had other
 * threads, so it makes system calls only.
 */

static void close_from(int first)
{
    if (close_range((unsigned)first, ~0U, 0) != 0) {
        for (int descriptor = first; descriptor < getdtablesize(); descriptor++) {
            close(descriptor);
        }
    }
}

/* Leaves the terminal, our signal handlers and our files behind: a reader of our output would
 * otherwise wait for the server to end. */
static void detach(const launch *request, int log)
{
    sigset_t none;
    sigemptyset(&none);
    setsid();
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigprocmask(SIG_SETMASK, &none, NULL);

    const int sources[] = {open("/dev/null", O_RDONLY), log, log, request->data_lock};
    int moved[INGOT_COUNT(sources)];
    for (int i = 0; i <= DATA_DESCRIPTOR; i++) {
        moved[i] = fcntl(sources[i], F_DUPFD, DATA_DESCRIPTOR + 1);
    }
    for (int i = 0; i <= DATA_DESCRIPTOR; i++) {
        dup2(moved[i], i);
    }
    close_from(DATA_DESCRIPTOR + 1);
}

static _Noreturn void give_up(const char *message)
{
    _exit(write(STDERR_FILENO, message, strlen(message)) < 0 ? EXIT_FAILURE : CANNOT_RUN);
}

/* The environment is not passed on: it may hold secrets, and PG* variables meant for others. */
static _Noreturn void become(const launch *request, const char **arguments)
{
    const identity runner = request->paths->runner;
    if (geteuid() == 0 &&
        (setgroups(0, NULL) != 0 || setgid(runner.group) != 0 || setuid(runner.user) != 0)) {
        give_up("cannot change from root to an ordinary user\n");
    }
    if (access(request->data, X_OK) != 0) {
        arguments[DATA_ARGUMENT] = DATA_BY_DESCRIPTOR;
    }
    if (chdir("/") == 0) {
        execve(request->program, (char *const *)arguments,
               (char *[]){"PATH=/usr/bin:/bin", "LC_ALL=C", NULL});
    }
    give_up("the server's user cannot run PostgreSQL's programs\n");
}

static int wait_for(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

/* Returns when nobody uses the server, and holds the lock that keeps new users out. */
static void wait_until_unused(const server_paths *paths)
{
    const int users = open(paths->users_lock, O_RDWR);
    const int control = open(paths->control_lock, O_RDWR);
    while (paths_lock(users, LOCK_EX)) {
        paths_lock(users, LOCK_UN);
        if (!paths_lock(control, LOCK_EX) || paths_lock(users, LOCK_EX | LOCK_NB)) {
            break;
        }
        paths_lock(control, LOCK_UN);
    }
    close(users);
}

/* As the server's parent, the keeper cannot mistake another process for it. */
static _Noreturn void keep(const launch *request, const char **arguments, const char *socket_folder)
{
    const pid_t server = fork();
    if (server == 0) {
        become(request, arguments);
    }
    close(DATA_DESCRIPTOR);
    prctl(PR_SET_NAME, "ingot-keeper");
    if (server > 0) {
        wait_until_unused(request->paths);
        if (waitpid(server, NULL, WNOHANG) == 0 &&
            access(request->paths->keep_running, F_OK) != 0) {
            kill(server, SIGINT);
            wait_for(server);
            rmdir(socket_folder);
        }
    }
    _exit(EXIT_SUCCESS);
}

/* End of the code that runs after a fork. */

static const char **list_arguments(const launch *request)
{
    ingot_scope *scope = request->paths->scope;
    ingot_names arguments = {0};
    INGOT_PUSH(scope, arguments, request->program);
    INGOT_PUSH(scope, arguments, "-D");
    INGOT_PUSH(scope, arguments, request->data);
    for (size_t i = 0; i < request->options.count; i++) {
        INGOT_PUSH(scope, arguments, request->options.items[i]);
    }
    INGOT_PUSH(scope, arguments, NULL);
    return arguments.items;
}

/* With a `socket_folder`, the child only starts the keeper, so that no process of ours is left. */
static ingot_status spawn(const launch *request, const char *socket_folder, bool *succeeded)
{
    const server_paths *paths = request->paths;
    const char **arguments = list_arguments(request);
    int log = -1;
    INGOT_TRY(paths_open(paths, paths->log, O_WRONLY | O_APPEND | O_TRUNC, &log));
    const pid_t child = fork();
    if (child == 0) {
        detach(request, log);
        if (socket_folder == NULL) {
            become(request, arguments);
        }
        if (fork() == 0) {
            keep(request, arguments, socket_folder);
        }
        _exit(EXIT_SUCCESS);
    }
    const ingot_status status = child < 0 ? paths_fail(paths, "start", request->program) : INGOT_OK;
    close(log);
    *succeeded = child > 0 && wait_for(child) == 0;
    return status;
}

ingot_status programs_run(const launch *request, bool *succeeded)
{
    return spawn(request, NULL, succeeded);
}

ingot_status programs_start_server(const launch *request, const char *socket_folder)
{
    bool forked = false;
    return spawn(request, socket_folder, &forked);
}
