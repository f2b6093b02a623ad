#include "execute/shared.h"

#include "base/scope.h"
#include "checks/contract.h"

static void close_shared(void *argument)
{
    shared_run *self = argument;
    pthread_mutex_destroy(&self->lock);
    pthread_mutex_destroy(&self->schema_lock);
}

void shared_open(shared_run *self, ingot_scope *scope)
{
    self->open_transactions =
        ingot_allocate(scope, (self->compiled->endpoints.count + 1) * sizeof(ingot_value *));
    self->shapes = ingot_allocate(scope, (self->compiled->nodes.count + 1) * sizeof *self->shapes);
    self->replaced = ingot_allocate(scope, self->compiled->nodes.count + 1);
    self->unchanged = ingot_allocate(scope, self->compiled->nodes.count + 1);
    self->scope = scope_open_child(scope);
    self->memos = ingot_new_map(self->scope);
    self->verdicts = ingot_new_map(self->scope);
    pthread_mutex_init(&self->lock, NULL);
    pthread_mutex_init(&self->schema_lock, NULL);
    ingot_on_close(scope, close_shared, self);
}

const ingot_columns *shared_recall(shared_run *self, const char *key)
{
    pthread_mutex_lock(&self->lock);
    const ingot_columns *memo = ingot_map_get(self->scope, self->memos, key);
    pthread_mutex_unlock(&self->lock);
    return memo;
}

static void put(shared_run *self, const char *key, const ingot_columns *columns)
{
    ingot_columns *memo = INGOT_NEW(self->scope, ingot_columns);
    *memo = columns_copy(self->scope, columns);
    ingot_map_put(self->scope, self->memos, ingot_copy(self->scope, key), memo);
}

void shared_remember(shared_run *self, const char *key, const ingot_columns *columns)
{
    pthread_mutex_lock(&self->lock);
    put(self, key, columns);
    pthread_mutex_unlock(&self->lock);
}

file_verdict *shared_file_verdict(shared_run *self, const node *source)
{
    pthread_mutex_lock(&self->lock);
    file_verdict *verdict = ingot_map_get(self->scope, self->verdicts, source->name);
    if (verdict == NULL) {
        verdict = INGOT_NEW(self->scope, file_verdict);
        *verdict = (file_verdict){PTHREAD_MUTEX_INITIALIZER, scope_open_child(self->scope)};
        ingot_map_put(self->scope, self->verdicts, source->name, verdict);
    }
    pthread_mutex_unlock(&self->lock);
    return verdict;
}

bool shared_first_time(shared_run *self, const char *key)
{
    pthread_mutex_lock(&self->lock);
    const bool first = ingot_map_get(self->scope, self->memos, key) == NULL;
    if (first) {
        put(self, key, &(ingot_columns){0});
    }
    pthread_mutex_unlock(&self->lock);
    return first;
}

void shared_forget(shared_run *self, const char *key)
{
    pthread_mutex_lock(&self->lock);
    ingot_map_put(self->scope, self->memos, ingot_copy(self->scope, key), NULL);
    pthread_mutex_unlock(&self->lock);
}
