#include "run/workers.h"

#include <time.h>

#include "base/clock.h"
#include "base/scope.h"
#include "base/signals.h"
#include "run/schedule.h"

enum { TICK_US = 100000, WORKER_STACK_SIZE = 8 * 1024 * 1024 };

typedef enum event_kind { EVENT_STARTED, EVENT_PROGRESSED, EVENT_FINISHED } event_kind;

typedef struct event {
    event_kind kind;
    const node *node;
    const char *message;
    int64_t done;
    int64_t total;
} event;

typedef struct event_batch {
    ingot_scope *scope;
    INGOT_LIST(event) events;
} event_batch;

typedef struct worker {
    worker_pool *worker_pool;
    int number;
    pthread_t thread;
    connection_set *connections;
    ingot_scope *results;
} worker;

struct worker_pool {
    ingot_scope *scope; /* the calling thread's */
    shared_run *run;
    const run_observer *observer;
    int64_t began;
    INGOT_LIST(worker) workers;
    worker_job job;
    outcome **outcomes;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t work_changed;
    pthread_cond_t news;
    ingot_scope *shared_scope;
    schedule *schedule;
    event_batch posted;
    size_t working;    /* threads that have not ended */
    const char *ended; /* why nothing more may start; NULL while things may */
};

/* With the lock held. */
static void post(worker_pool *self, event happened)
{
    if (self->posted.scope == NULL) {
        self->posted.scope = ingot_open_scope(self->shared_scope);
        pthread_cond_signal(&self->news);
    }
    happened.message = ingot_copy(self->posted.scope, happened.message);
    INGOT_PUSH(self->posted.scope, self->posted.events, happened);
}

static void post_progress(void *argument, const node *running, const char *message, int64_t done,
                          int64_t total)
{
    worker_pool *self = argument;
    pthread_mutex_lock(&self->lock);
    post(self, (event){EVENT_PROGRESSED, running, message, done, total});
    pthread_mutex_unlock(&self->lock);
}

/* With the lock held. A node that was built, and only misses its deferred audits, stays built. */
static void skip(worker_pool *self, const node *skipped, const char *reason)
{
    outcome *result = self->outcomes[skipped->index];
    if (result->status != OUTCOME_SUCCESS) {
        result->status = OUTCOME_SKIPPED;
        result->skip_reason = reason;
        post(self, (event){.kind = EVENT_FINISHED, .node = skipped});
    }
}

static void skip_descendant(void *argument, const node *skipped, const node *cause)
{
    worker_pool *self = argument;
    const bool failed = self->outcomes[cause->index]->status == OUTCOME_FAILED;
    skip(self, skipped,
         failed ? ingot_format(self->shared_scope, "\"%s\" failed", cause->name) : self->ended);
    schedule_hold_back(self->schedule, self->outcomes[skipped->index], cause);
}

/* Whether the node's children can still run. Audits and checks go on to find every failure. */
static bool lets_children_run(const worker_pool *self, const outcome *result)
{
    const shared_run *run = self->run;
    return result->status == OUTCOME_SUCCESS ||
           (run->task->goes_on != NULL && run->task->goes_on(&run->shapes[result->node->index]));
}

/* With the lock held. */
static void conclude(worker_pool *self, outcome *result)
{
    const bool failed = result->status == OUTCOME_FAILED;
    if (failed && self->ended != NULL && signals_interrupt() == 0 && !result->published &&
        ingot_equal(result->errors.items[0]->code, "cancelled")) {
        result->errors = (error_list){0};
        skip(self, result->node, self->ended);
        return;
    }
    if (failed && self->ended == NULL && self->run->options.fail_fast) {
        self->ended = ingot_format(self->shared_scope, "\"%s\" failed, under --fail-fast",
                                   result->node->name);
    }
    post(self, (event){.kind = EVENT_FINISHED, .node = result->node});
}

/* Called with the lock held, and lets go of it meanwhile. */
static void run_node(worker *self, outcome *result)
{
    worker_pool *team = self->worker_pool;
    const bool is_first = result->worker < 0;
    post(team, (event){.kind = EVENT_STARTED, .node = result->node});
    pthread_mutex_unlock(&team->lock);

    const int64_t started = clock_monotonic();
    if (is_first) {
        result->worker = self->number;
        result->started_us = started - team->began;
    }
    team->job(team->run, self->connections, self->results, result);
    result->duration_us += clock_monotonic() - started;
    if (team->run->compiled->endpoints.count > 1) {
        /* The next node may not use the connection on which a claim waits to be released. */
        connection_set_settle(self->connections, self->results);
    }

    pthread_mutex_lock(&team->lock);
    conclude(team, result);
    const bool passes = !is_first || lets_children_run(team, result);
    if (!passes) {
        schedule_hold_back(team->schedule, result, result->node);
    }
    schedule_finish(team->schedule, result->node, passes);
}

static void *work(void *argument)
{
    worker *self = argument;
    worker_pool *team = self->worker_pool;
    bool settled = true;
    signals_guard_thread();
    pthread_mutex_lock(&team->lock);
    while (!schedule_is_over(team->schedule) || !settled) {
        const node *next = schedule_take(team->schedule);
        if (team->ended == NULL && signals_interrupt() != 0) {
            team->ended = "the run was interrupted";
        }
        if (next != NULL && team->ended != NULL) {
            skip(team, next, team->ended);
            schedule_finish(team->schedule, next, true);
        } else if (next != NULL) {
            run_node(self, team->outcomes[next->index]);
            settled = false;
        } else if (!settled) {
            pthread_mutex_unlock(&team->lock);
            connection_set_settle(self->connections, self->results);
            pthread_mutex_lock(&team->lock);
            settled = true;
        } else {
            pthread_cond_wait(&team->work_changed, &team->lock);
        }
        if (next != NULL) {
            pthread_cond_broadcast(&team->work_changed);
        }
    }
    team->working--;
    pthread_cond_signal(&team->news);
    pthread_mutex_unlock(&team->lock);
    signals_unguard_thread();
    return NULL;
}

static void deliver(const worker_pool *self, const event_batch *batch)
{
    const run_observer *to = self->observer;
    for (size_t i = 0; i < batch->events.count; i++) {
        const event *happened = &batch->events.items[i];
        if (happened->kind == EVENT_STARTED && to->started != NULL) {
            to->started(to->argument, happened->node);
        } else if (happened->kind == EVENT_PROGRESSED && to->progressed != NULL) {
            to->progressed(to->argument, happened->node, happened->message, happened->done,
                           happened->total);
        } else if (happened->kind == EVENT_FINISHED && to->finished != NULL) {
            to->finished(to->argument, self->outcomes[happened->node->index]);
        }
    }
    if (batch->scope != NULL) {
        ingot_close_scope(batch->scope);
    }
    if (to->ticked != NULL) {
        to->ticked(to->argument);
    }
}

static void await_news(worker_pool *self)
{
    const int64_t until = clock_monotonic() + TICK_US;
    const struct timespec deadline = {until / 1000000, until % 1000000 * 1000};
    if (self->working > 0 && self->posted.scope == NULL) {
        pthread_cond_clockwait(&self->news, &self->lock, CLOCK_MONOTONIC, &deadline);
    }
}

static void supervise(worker_pool *self)
{
    for (bool working = true; working;) {
        pthread_mutex_lock(&self->lock);
        await_news(self);
        const event_batch batch = self->posted;
        const bool ending = self->ended != NULL || signals_interrupt() != 0;
        self->posted = (event_batch){0};
        working = self->working > 0;
        pthread_mutex_unlock(&self->lock);

        if (ending && working) {
            pool_cancel(self->run->pool);
        }
        deliver(self, &batch);
    }
}

void workers_work(worker_pool *self, worker_job job, const node_list *nodes, outcome **outcomes)
{
    bool *has_work = ingot_allocate(self->scope, nodes->count + 1);
    for (size_t i = 0; i < nodes->count; i++) {
        has_work[i] = outcomes[i] != NULL;
    }
    self->job = job;
    self->outcomes = outcomes;
    self->schedule = schedule_new(self->shared_scope, nodes, has_work, skip_descendant, self);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_SIZE);
    pthread_mutex_lock(&self->lock);
    size_t started = 0;
    while (started < self->workers.count &&
           pthread_create(&self->workers.items[started].thread, &attributes, work,
                          &self->workers.items[started]) == 0) {
        started++;
    }
    /* Fewer threads will do, but none at all means that memory has run out. */
    must_have(started > 0 ? self : NULL);
    self->working = started;
    pthread_mutex_unlock(&self->lock);
    pthread_attr_destroy(&attributes);

    supervise(self);
    for (size_t i = 0; i < started; i++) {
        pthread_join(self->workers.items[i].thread, NULL);
    }
}

static void close_workers(void *argument)
{
    worker_pool *self = argument;
    pthread_cond_destroy(&self->news);
    pthread_cond_destroy(&self->work_changed);
    pthread_mutex_destroy(&self->lock);
}

worker_pool *workers_new(ingot_scope *scope, shared_run *run, const run_observer *observer,
                         int workers)
{
    worker_pool *self = INGOT_NEW(scope, worker_pool);
    *self = (worker_pool){.scope = scope,
                          .run = run,
                          .observer = observer,
                          .began = clock_monotonic(),
                          .shared_scope = scope_open_child(scope)};
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->work_changed, NULL);
    pthread_cond_init(&self->news, NULL);
    ingot_on_close(scope, close_workers, self);
    for (int i = 0; i < workers; i++) {
        INGOT_PUSH(scope, self->workers,
                   (worker){.worker_pool = self,
                            .number = i,
                            .connections = pool_set(run->pool, (size_t)i),
                            .results = scope_open_child(scope)});
    }
    run->progress = post_progress;
    run->argument = self;
    return self;
}

connection_set *workers_connections(const worker_pool *self)
{
    return self->workers.items[0].connections;
}
