#include "base/shared_map.h"

#include <pthread.h>

#include "base/scope.h"

struct shared_map {
    pthread_mutex_t lock;
    ingot_scope *scope;
    ingot_map *entries;
};

shared_map *shared_map_new(ingot_scope *scope)
{
    shared_map *self = INGOT_NEW(scope, shared_map);
    *self = (shared_map){.lock = PTHREAD_MUTEX_INITIALIZER, .scope = scope_open_child(scope)};
    self->entries = ingot_new_map(self->scope);
    return self;
}

void *shared_map_find(shared_map *self, const char *key)
{
    pthread_mutex_lock(&self->lock);
    void *entry = ingot_map_get(self->scope, self->entries, key);
    pthread_mutex_unlock(&self->lock);
    return entry;
}

void *shared_map_ensure(shared_map *self, const char *key, entry_maker make, const void *argument)
{
    pthread_mutex_lock(&self->lock);
    void *entry = ingot_map_get(self->scope, self->entries, key);
    if (entry == NULL) {
        entry = make(self->scope, argument);
        ingot_map_put(self->scope, self->entries, ingot_copy(self->scope, key), entry);
    }
    pthread_mutex_unlock(&self->lock);
    return entry;
}

bool shared_map_add(shared_map *self, const char *key)
{
    pthread_mutex_lock(&self->lock);
    const bool is_new = ingot_map_get(self->scope, self->entries, key) == NULL;
    if (is_new) {
        ingot_map_put(self->scope, self->entries, ingot_copy(self->scope, key), self);
    }
    pthread_mutex_unlock(&self->lock);
    return is_new;
}
