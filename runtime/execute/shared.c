#include "execute/shared.h"

#include "base/scope.h"
#include "checks/contract.h"

void shared_open(shared_run *self, ingot_scope *scope)
{
    const node_list *nodes = &self->compiled->nodes;
    self->open_transactions =
        ingot_allocate(scope, (self->compiled->endpoints.count + 1) * sizeof(ingot_value *));
    self->shapes = ingot_allocate(scope, (nodes->count + 1) * sizeof *self->shapes);
    self->replaced = ingot_allocate(scope, nodes->count + 1);
    self->unchanged = ingot_allocate(scope, nodes->count + 1);
    self->places = ingot_allocate(scope, (nodes->count + 1) * sizeof(ingot_relation *));
    for (size_t i = 0; i < nodes->count; i++) {
        self->places[i] = nodes->items[i]->relation;
    }
    self->resolved_types = shared_map_new(scope);
    self->source_columns = shared_map_new(scope);
    self->measured_sizes = shared_map_new(scope);
    self->valid_casts = shared_map_new(scope);
    self->verdicts = shared_map_new(scope);
    self->shown_notices = shared_map_new(scope);
    self->made_schemas = shared_map_new(scope);
    self->schema_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->turns = shared_map_new(scope);
}

const ingot_relation *place_of(const shared_run *self, const node *subject)
{
    /* The statement of `ingot query` runs as a node that is no part of the project. */
    const node_list *nodes = &self->compiled->nodes;
    const bool is_listed = subject->index < nodes->count && nodes->items[subject->index] == subject;
    return is_listed ? self->places[subject->index] : subject->relation;
}

static void *copy_columns(ingot_scope *scope, const void *columns)
{
    ingot_columns *copy = INGOT_NEW(scope, ingot_columns);
    *copy = columns_copy(scope, columns);
    return copy;
}

const ingot_columns *remember_columns(shared_map *cache, const char *key,
                                      const ingot_columns *columns)
{
    return shared_map_ensure(cache, key, copy_columns, columns);
}

static void *new_verdict(ingot_scope *scope, const void *unused)
{
    (void)unused;
    file_verdict *verdict = INGOT_NEW(scope, file_verdict);
    *verdict = (file_verdict){PTHREAD_MUTEX_INITIALIZER, scope_open_child(scope)};
    return verdict;
}

file_verdict *shared_file_verdict(shared_run *self, const node *source)
{
    return shared_map_ensure(self->verdicts, source->name, new_verdict, NULL);
}

static void *new_lock(ingot_scope *scope, const void *unused)
{
    (void)unused;
    pthread_mutex_t *lock = INGOT_NEW(scope, pthread_mutex_t);
    pthread_mutex_init(lock, NULL);
    return lock;
}

pthread_mutex_t *shared_turn(shared_run *self, const char *destination)
{
    return shared_map_ensure(self->turns, destination, new_lock, NULL);
}
