/* Runs the selected nodes of a compiled project on worker threads. */
#pragma once

#include "connection/pool.h"
#include "execute/outcome.h"
#include "tasks/tasks.h"

/* Called on the thread that called run_project. Each may be NULL. */
typedef struct run_observer {
    void *argument;
    void (*begun)(void *argument, size_t total);
    void (*started)(void *argument, const node *started);
    /* `total` is 0 when only the message is known. */
    void (*progressed)(void *argument, const node *running, const char *message, int64_t done,
                       int64_t total);
    /* Also for a skipped node, and once more for one whose deferred audits ran or could not. */
    void (*finished)(void *argument, const outcome *finished);
    void (*ticked)(void *argument); /* about ten times a second */
} run_observer;

typedef struct run_request {
    const compiled_project *compiled;
    const task *task;
    const ingot_value *arguments; /* the command's flags */
    /* Models that an earlier build left with singular or deferred audits to run.
     * A build runs those even if it does not select the models. */
    ingot_names unaudited;
    /* Maps each model whose post-hooks an earlier build left undone to the version that it
     * published. May be NULL. */
    const ingot_value *post_hooks_due;
    run_observer observer;
    interceptor interceptor;
    pool *pool; /* to reuse, with the same endpoints; NULL for connections that end with the run */
} run_request;

typedef struct run_result {
    const compiled_project *compiled;
    const task *task;
    int64_t started_at; /* microseconds since 1970 */
    int64_t duration_us;
    int workers;
    /* Parents first. A source that has nothing to audit or load has none. */
    INGOT_LIST(const outcome *) outcomes;
    bool failed;
    bool interrupted;
} run_result;

/* Fails only when nothing was run, as when an engine cannot be reached. */
ingot_status run_project(ingot_scope *scope, const run_request *request, run_result *result);
