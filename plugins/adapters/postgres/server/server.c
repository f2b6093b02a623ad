#include "server/server.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "server/control.h"
#include "server/programs.h"

/* One process's dealings with the server. It has a scope of its own, since its last use is while
 * the caller's is closing. */
typedef struct lease {
    site place;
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
    ingot_close_scope(self->place.scope);
}

/* Closes the lease, and passes a failure on to `scope`. */
static ingot_status end_lease(ingot_scope *scope, lease *self, ingot_status status)
{
    if (status != INGOT_OK) {
        ingot_copy_error(scope, self->place.scope->error);
    }
    close_lease(self);
    return status;
}

static lease *new_lease(ingot_scope *parent)
{
    ingot_scope *scope = ingot_open_scope(parent);
    lease *self = INGOT_NEW(scope, lease);
    *self = (lease){.place.scope = scope, .control = -1, .users = -1};
    return self;
}

static ingot_status open_locks(lease *self)
{
    const site *place = &self->place;
    INGOT_TRY(site_create(place));
    INGOT_TRY(site_open(place, place->control_lock, O_RDWR, &self->control));
    return site_open(place, place->users_lock, O_RDWR, &self->users);
}

/* Runs `step` under the control lock, with `running` up to date. */
static ingot_status control(lease *self, lease_step step)
{
    if (!site_lock(self->control, LOCK_EX)) {
        return site_fail(&self->place, "lock", self->place.control_lock);
    }
    ingot_status status = cluster_find(&self->place, &self->running);
    if (status == INGOT_OK && step != NULL) {
        status = step(self);
    }
    site_lock(self->control, LOCK_UN);
    return status;
}

static bool is_pinned(const lease *self)
{
    return access(self->place.pin, F_OK) == 0;
}

/* Also ends our own use, if any. Sharing the lock first waits out a keeper, which takes it for an
 * instant and is no user. */
static bool is_used_by_others(const lease *self)
{
    site_lock(self->users, LOCK_SH);
    const bool used = !site_lock(self->users, LOCK_EX | LOCK_NB);
    site_lock(self->users, LOCK_UN);
    return used;
}

static ingot_status halt(lease *self)
{
    INGOT_TRY(cluster_stop(&self->place, &self->running));
    self->running = (postmaster){0};
    return INGOT_OK;
}

static ingot_status join(lease *self)
{
    if (self->running.pid == 0) {
        unlink(self->place.pin);
    } else if (!cluster_is_reachable(&self->place, &self->running)) {
        if (is_used_by_others(self)) {
            ingot_fail(self->place.scope, SITE_ERROR, "the private server's socket was deleted");
            return ingot_hint(self->place.scope, "try again when other runs have ended");
        }
        INGOT_TRY(halt(self));
    }
    site_lock(self->users, LOCK_SH);
    return self->running.pid == 0 ? cluster_start(&self->place, &self->running) : INGOT_OK;
}

static ingot_status leave(lease *self)
{
    const bool needed = is_used_by_others(self) || is_pinned(self);
    return needed || self->running.pid == 0 ? INGOT_OK : halt(self);
}

static void release(void *argument)
{
    control(argument, leave);
    close_lease(argument);
}

static ingot_status acquire(lease *self, const ingot_settings *settings)
{
    INGOT_TRY(site_locate(self->place.scope, settings->project_directory, &self->place));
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
    ingot_put_text(scope, address, "url", cluster_libpq_url(scope, self->running.socket_folder));
    *options = address;
    return INGOT_OK;
}

static ingot_status start(lease *self)
{
    int pin = -1;
    INGOT_TRY(join(self));
    INGOT_TRY(site_open(&self->place, self->place.pin, O_WRONLY, &pin));
    close(pin);
    return INGOT_OK;
}

static ingot_status stop(lease *self)
{
    unlink(self->place.pin);
    return leave(self);
}

static ingot_value *describe(ingot_scope *scope, const lease *self)
{
    const site *place = &self->place;
    const bool running = self->running.pid != 0;
    ingot_value *answer = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, answer, "running", ingot_new_boolean(scope, running));
    ingot_put_text(scope, answer, "directory", place->data);
    if (self->control >= 0) {
        const char *folder = running ? self->running.socket_folder : site_socket_folder(place);
        ingot_put_text(scope, answer, "url", cluster_url(scope, folder));
    }
    if (!running) {
        return answer;
    }
    ingot_put(scope, answer, "pid", ingot_new_integer(scope, self->running.pid));
    ingot_put(scope, answer, "pinned", ingot_new_boolean(scope, is_pinned(self)));

    const char *programs = NULL;
    const char *client = "psql";
    if (programs_find(place, &programs) == INGOT_OK &&
        access(ingot_format(scope, "%s/psql", programs), X_OK) == 0) {
        client = ingot_format(scope, "%s/psql", programs);
    }
    const char *shell[] = {client, cluster_libpq_url(scope, self->running.socket_folder)};
    ingot_put(scope, answer, "shell",
              ingot_new_names(scope, &(ingot_names){shell, INGOT_COUNT(shell)}));
    return answer;
}

static ingot_status manage(lease *self, const ingot_settings *settings, const char *action)
{
    const lease_step step = ingot_equal(action, "start")  ? start
                            : ingot_equal(action, "stop") ? stop
                                                          : NULL;
    INGOT_TRY(site_locate(self->place.scope, settings->project_directory, &self->place));
    if (step != start && !ingot_equal(action, "url") && access(self->place.folder, F_OK) != 0) {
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
