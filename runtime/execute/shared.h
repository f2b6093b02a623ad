/* What the workers of one run share. */
#pragma once

#include <pthread.h>

#include "base/shared_map.h"
#include "connection/pool.h"
#include "execute/outcome.h"
#include "execute/task.h"
#include "project/run_options.h"

/* The last analysis of a source's files. Workers wait at `lock` while one of them analyses the
 * files. */
typedef struct file_verdict {
    pthread_mutex_t lock;
    ingot_scope *scope;
    uint64_t stamp;
    const ingot_value *layout; /* or else `error`; neither, before the first judgement */
    const ingot_error *error;
} file_verdict;

typedef struct shared_run {
    const compiled_project *compiled;
    const task *task;
    const ingot_value *arguments; /* all of the command's flags, for plugins */
    run_options options;          /* those that the host goes by */
    int64_t started_at;
    pool *pool;
    struct ancestry *ancestry;
    interceptor interceptor;
    /* Called on the workers' threads; the message is copied. */
    void (*progress)(void *argument, const node *running, const char *message, int64_t done,
                     int64_t total);
    void *argument;

    /* For `check` and `plan`: the columns that each node would have. A node's worker sets its own
     * before any of its children start. */
    ingot_columns *shapes;
    bool *replaced;  /* likewise: see ingot_input */
    bool *unchanged; /* likewise: the build would leave its rows as they are */

    /* For each endpoint, what its adapter's `list_transactions` gave before any node ran, or NULL.
     */
    ingot_value **open_transactions;

    /* Where each node's rows are in this run, by node index. Use place_of. */
    const ingot_relation **places;

    /* What one worker has learned, so that the others need not ask the engine again. */
    shared_map *resolved_types; /* a declared type, as a list of one column */
    shared_map *source_columns;
    shared_map *measured_sizes; /* of a source's NUMERIC, as a list of one column */
    shared_map *valid_casts;    /* a set */
    shared_map *verdicts;

    shared_map *shown_notices;   /* a set */
    shared_map *made_schemas;    /* a set */
    pthread_mutex_t schema_lock; /* held while a schema is being made */
    shared_map *turns;           /* a lock for each table that several models write */
} shared_run;

/* Completes a struct whose first fields are set. It lasts until `scope` closes. */
void shared_open(shared_run *self, ingot_scope *scope);

/*
 * The relation that holds a node's rows in this run, which is what the run reads and writes.
 * `subject->relation` is the node's name: compiled SQL and stored state go by that.
 */
const ingot_relation *place_of(const shared_run *self, const node *subject);

/* Stores a copy of the columns under `key`, unless it already has some. Returns the stored
 * columns. */
const ingot_columns *remember_columns(shared_map *cache, const char *key,
                                      const ingot_columns *columns);

file_verdict *shared_file_verdict(shared_run *self, const node *source);

/* The lock that models hold in turn to write one destination. */
pthread_mutex_t *shared_turn(shared_run *self, const char *destination);
