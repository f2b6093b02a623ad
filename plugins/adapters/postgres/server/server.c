#include "server/server.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "server/control.h"
#include "server/programs.h"

/* One process's dealings with the server. It has a scope of its own, since its last use is while
 * the caller's is closing. */
typedef struct lease {
    server_paths paths;
    int control;
    int users;
    postmaster running;
} lease;

typedef ingot_status (*lease_step)(lease *self);

static void close_lease(lease *self)
{
    if (self->users >= 0) {
        close(self->users);
    }
    if (self->control >= 0) {
        close(self->control);
    }
    ingot_close_scope(self->paths.scope);
}

/* Closes the lease, and passes a failure on to `scope`. */
static ingot_status end_lease(ingot_scope *scope, lease *self, ingot_status status)
{
    if (status != INGOT_OK) {
        ingot_copy_error(scope, self->paths.scope->error);
    }
    close_lease(self);
    return status;
}

static lease *new_lease(ingot_scope *parent)
{
    ingot_scope *scope = ingot_open_scope(parent);
    lease *self = INGOT_NEW(scope, lease);
    *self = (lease){.paths.scope = scope, .control = -1, .users = -1};
    return self;
}

static ingot_status open_locks(lease *self)
{
    const server_paths *paths = &self->paths;
    INGOT_TRY(paths_create(paths));
    INGOT_TRY(paths_open(paths, paths->control_lock, O_RDWR, &self->control));
    return paths_open(paths, paths->users_lock, O_RDWR, &self->users);
}

/* Runs `step` under the control lock, with `running` up to date. */
static ingot_status control(lease *self, lease_step step)
{
    if (!paths_lock(self->control, LOCK_EX)) {
        return paths_fail(&self->paths, "lock", self->paths.control_lock);
    }
    ingot_status status = server_find(&self->paths, &self->running);
    if (status == INGOT_OK && step != NULL) {
        status = step(self);
    }
    paths_lock(self->control, LOCK_UN);
    return status;
}

static bool is_kept_running(const lease *self)
{
    return access(self->paths.keep_running, F_OK) == 0;
}

/* Also ends our own use, if any. Sharing the lock first waits out a keeper, which takes it for an
 * instant and is no user. */
static bool is_used_by_others(const lease *self)
{
    paths_lock(self->users, LOCK_SH);
    const bool used = !paths_lock(self->users, LOCK_EX | LOCK_NB);
    paths_lock(self->users, LOCK_UN);
    return used;
}

static ingot_status halt(lease *self)
{
    INGOT_TRY(server_stop(&self->paths, &self->running));
    self->running = (postmaster){0};
    return INGOT_OK;
}

static ingot_status join(lease *self)
{
    if (self->running.pid == 0) {
        unlink(self->paths.keep_running);
    } else if (!server_is_reachable(&self->paths, &self->running)) {
        if (is_used_by_others(self)) {
            ingot_fail(self->paths.scope, SERVER_ERROR, "the private server's socket was deleted");
            return ingot_hint(self->paths.scope, "try again when other runs have ended");
        }
        INGOT_TRY(halt(self));
    }
    paths_lock(self->users, LOCK_SH);
    return self->running.pid == 0 ? server_start(&self->paths, &self->running) : INGOT_OK;
}

static ingot_status leave(lease *self)
{
    const bool needed = is_used_by_others(self) || is_kept_running(self);
    return needed || self->running.pid == 0 ? INGOT_OK : halt(self);
}

static void release(void *argument)
{
    control(argument, leave);
    close_lease(argument);
}

static ingot_status acquire(lease *self, const ingot_settings *settings)
{
    INGOT_TRY(paths_locate(self->paths.scope, settings->project_directory, &self->paths));
    INGOT_TRY(open_locks(self));
    return control(self, join);
}

ingot_status postgres_server_acquire(ingot_scope *scope, const ingot_settings *settings,
                                     const ingot_value **options)
{
    lease *self = new_lease(scope);
    const ingot_status status = acquire(self, settings);
    if (status != INGOT_OK) {
        return end_lease(scope, self, status);
    }
    ingot_on_close(scope, release, self);
    ingot_value *address = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, address, "url", server_libpq_url(scope, self->running.socket_folder));
    *options = address;
    return INGOT_OK;
}

static ingot_status start(lease *self)
{
    int keep_running = -1;
    INGOT_TRY(join(self));
    INGOT_TRY(paths_open(&self->paths, self->paths.keep_running, O_WRONLY, &keep_running));
    close(keep_running);
    return INGOT_OK;
}

static ingot_status stop(lease *self)
{
    unlink(self->paths.keep_running);
    return leave(self);
}

static ingot_value *describe(ingot_scope *scope, const lease *self)
{
    const server_paths *paths = &self->paths;
    const bool running = self->running.pid != 0;
    ingot_value *answer = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, answer, "running", ingot_new_boolean(scope, running));
    ingot_put_text(scope, answer, "directory", paths->data);
    if (self->control >= 0) {
        const char *folder = running ? self->running.socket_folder : paths_socket_folder(paths);
        ingot_put_text(scope, answer, "url", server_url(scope, folder));
    }
    if (!running) {
        return answer;
    }
    ingot_put(scope, answer, "pid", ingot_new_integer(scope, self->running.pid));
    ingot_put(scope, answer, "pinned", ingot_new_boolean(scope, is_kept_running(self)));

    const char *programs = NULL;
    const char *client = "psql";
    if (programs_find(paths, &programs) == INGOT_OK &&
        access(ingot_format(scope, "%s/psql", programs), X_OK) == 0) {
        client = ingot_format(scope, "%s/psql", programs);
    }
    const char *shell[] = {client, server_libpq_url(scope, self->running.socket_folder)};
    ingot_put(scope, answer, "shell",
              ingot_new_names(scope, &(ingot_names){shell, INGOT_COUNT(shell)}));
    return answer;
}

static ingot_status manage(lease *self, const ingot_settings *settings, const char *action)
{
    const lease_step step = ingot_equal(action, "start")  ? start
                            : ingot_equal(action, "stop") ? stop
                                                          : NULL;
    INGOT_TRY(paths_locate(self->paths.scope, settings->project_directory, &self->paths));
    if (step != start && !ingot_equal(action, "url") && access(self->paths.folder, F_OK) != 0) {
        return INGOT_OK;
    }
    INGOT_TRY(open_locks(self));
    return control(self, step);
}

ingot_status postgres_server_manage(ingot_scope *scope, const ingot_settings *settings,
                                    const char *action, ingot_value **answer)
{
    lease *self = new_lease(scope);
    const ingot_status status = manage(self, settings, action);
    if (status == INGOT_OK) {
        *answer = describe(scope, self);
    }
    return end_lease(scope, self, status);
}
