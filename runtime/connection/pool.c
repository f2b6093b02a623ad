#include "connection/pool.h"

#include "base/clock.h"
#include "base/error.h"
#include "connection/guarded.h"
#include "connection/link.h"

typedef struct database {
    ingot_scope *scope; /* NULL until it is open */
    void *handle;
} database;

struct connection_set {
    pool *pool;
    ingot_scope *scope;
    borrower borrower;
    engine_link *links; /* one for each endpoint */
};

struct pool {
    ingot_scope *scope;
    const endpoint_list *endpoints;
    const ingot_settings *settings;
    atomic_bool cancelled;
    INGOT_LIST(connection_set *) sets;
    const ingot_adapter **engines; /* for each endpoint, the guarded copy of its adapter */
    pthread_mutex_t lock;
    database *databases; /* one for each endpoint; guarded by `lock` */
};

static size_t endpoint_count(const pool *self)
{
    return self->endpoints->count;
}

static void close_set(connection_set *self)
{
    connection_set_lend(self, &(borrower){.scope = self->scope});
    for (size_t i = 0; i < endpoint_count(self->pool); i++) {
        link_disconnect(&self->links[i]);
        pthread_mutex_destroy(&self->links[i].lock);
    }
    ingot_close_scope(self->scope);
}

static void close_pool(void *argument)
{
    pool *self = argument;
    for (size_t i = 0; i < self->sets.count; i++) {
        close_set(self->sets.items[i]);
    }
    for (size_t i = 0; i < endpoint_count(self); i++) {
        if (self->databases[i].scope != NULL) {
            self->endpoints->items[i]->adapter->close(self->databases[i].handle);
            ingot_close_scope(self->databases[i].scope);
        }
    }
    pthread_mutex_destroy(&self->lock);
}

/* Endpoints of one adapter share a copy, so that comparing two connections' `engine` still works.
 */
static void guard_adapters(pool *self)
{
    const endpoint *const *endpoints = self->endpoints->items;
    self->engines = ingot_allocate(self->scope, endpoint_count(self) * sizeof *self->engines);
    for (size_t i = 0; i < endpoint_count(self); i++) {
        size_t first = 0;
        while (endpoints[first]->adapter != endpoints[i]->adapter) {
            first++;
        }
        self->engines[i] =
            first < i ? self->engines[first] : guarded_adapter(self->scope, endpoints[i]->adapter);
    }
}

pool *pool_new(ingot_scope *scope, const endpoint_list *endpoints, const ingot_settings *settings)
{
    pool *self = INGOT_NEW(scope, pool);
    self->scope = scope;
    self->endpoints = endpoints;
    self->settings = settings;
    self->databases = ingot_allocate(scope, endpoint_count(self) * sizeof(database));
    guard_adapters(self);
    pthread_mutex_init(&self->lock, NULL);
    ingot_on_close(scope, close_pool, self);
    return self;
}

connection_set *pool_add_set(pool *self)
{
    connection_set *set = INGOT_NEW(self->scope, connection_set);
    set->pool = self;
    set->scope = ingot_open_scope(self->scope);
    set->links = ingot_allocate(self->scope, endpoint_count(self) * sizeof(engine_link));
    for (size_t i = 0; i < endpoint_count(self); i++) {
        engine_link *link = &set->links[i];
        link->public = (ingot_connection){
            .size = sizeof link->public,
            .services = &link_services,
            .settings = self->settings,
            .engine = self->engines[i],
        };
        link->adapter = self->endpoints->items[i]->adapter;
        link->borrower = &set->borrower;
        link->cancelled = &self->cancelled;
        link->scope = set->scope;
        pthread_mutex_init(&link->lock, NULL);
    }
    INGOT_PUSH(self->scope, self->sets, set);
    return set;
}

connection_set *pool_set(pool *self, size_t index)
{
    while (self->sets.count <= index) {
        pool_add_set(self);
    }
    return self->sets.items[index];
}

void pool_resume(pool *self)
{
    self->cancelled = false;
}

void pool_cancel(pool *self)
{
    self->cancelled = true;
    for (size_t i = 0; i < self->sets.count; i++) {
        for (size_t j = 0; j < endpoint_count(self); j++) {
            engine_link *link = &self->sets.items[i]->links[j];
            pthread_mutex_lock(&link->lock);
            if (link->connected && link->shields == 0) {
                link->public.engine->cancel(&link->public);
            }
            pthread_mutex_unlock(&link->lock);
        }
    }
}

bool pool_is_cancelled(const pool *self)
{
    return self->cancelled;
}

void connection_set_use_scope(connection_set *self, ingot_scope *scope)
{
    self->borrower.scope = scope;
    for (size_t i = 0; i < endpoint_count(self->pool); i++) {
        self->links[i].public.scope = scope;
    }
}

void connection_set_lend(connection_set *self, const borrower *to)
{
    self->borrower = *to;
    connection_set_use_scope(self, to->scope);
}

void connection_set_return(connection_set *self)
{
    for (size_t i = 0; i < endpoint_count(self->pool); i++) {
        engine_link *link = &self->links[i];
        while (link->public.depth > 0) {
            ingot_connection_rollback(&link->public);
        }
        if (link->tainted || !link->connected) {
            link_disconnect(link);
        }
        for (size_t j = 0; j < link->queue.count; j++) {
            link->queue.items[j]->rows = NULL;
        }
    }
    connection_set_lend(self, &(borrower){0});
}

void connection_set_settle(connection_set *self, ingot_scope *scope)
{
    connection_set_lend(self, &(borrower){.scope = ingot_open_scope(scope)});
    for (size_t i = 0; i < endpoint_count(self->pool); i++) {
        engine_link *link = &self->links[i];
        connection_shield(&link->public, true);
        if (ingot_flush(&link->public) != INGOT_OK) {
            link_disconnect(link);
        }
        connection_shield(&link->public, false);
    }
    ingot_close_scope(self->borrower.scope);
    connection_set_lend(self, &(borrower){0});
}

static ingot_status open_database(pool *self, ingot_scope *caller, const endpoint *to,
                                  void **handle)
{
    ingot_status status = INGOT_OK;
    pthread_mutex_lock(&self->lock);
    database *entry = &self->databases[to->index];
    if (entry->scope == NULL) {
        ingot_scope *scope = ingot_open_scope(caller);
        ingot_use_dialect(scope, to->adapter->sql_dialect);
        status = to->adapter->open(scope, self->settings, to->options, &entry->handle);
        if (status == INGOT_OK) {
            entry->scope = scope;
        } else {
            ingot_copy_error(caller, scope->error);
            ingot_close_scope(scope);
        }
    }
    *handle = entry->handle;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static ingot_status connect_link(connection_set *self, const endpoint *to, engine_link *link)
{
    INGOT_TRY(open_database(self->pool, link->public.scope, to, &link->public.database));
    link_disconnect(link);
    /* The adapter may set its session up through the queue, so the link must count as connected;
     * the shield keeps a cancel away from the half-made session. */
    pthread_mutex_lock(&link->lock);
    link->connected = true;
    link->shields++;
    pthread_mutex_unlock(&link->lock);

    const ingot_status status = link->public.engine->connect(&link->public);
    if (status != INGOT_OK) {
        pthread_mutex_lock(&link->lock);
        link->connected = link->connected && link->public.session != NULL;
        pthread_mutex_unlock(&link->lock);
        link_disconnect(link);
    }
    link->last_used = clock_monotonic();
    connection_shield(&link->public, false);
    return status;
}

ingot_status connection_set_get(connection_set *self, const endpoint *to,
                                ingot_connection **connection)
{
    engine_link *link = &self->links[to->index];
    *connection = &link->public;
    link_probe(link);
    if (link->connected) {
        return INGOT_OK;
    }
    return error_locate(link->public.scope, connect_link(self, to, link), to->place);
}
