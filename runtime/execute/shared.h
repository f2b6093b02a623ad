/* What the workers of one run share. */
#pragma once

#include <pthread.h>

#include "connection/pool.h"
#include "execute/outcome.h"
#include "execute/task.h"

/* What was last found of a source's files. Workers wait at `lock` while one of them judges. */
typedef struct file_verdict {
    pthread_mutex_t lock;
    ingot_scope *scope;
    uint64_t stamp;
    const ingot_value *layout; /* or else `error`; neither, before the first judgement */
    const ingot_error *error;
} file_verdict;

typedef struct shared_run {
    const compiled_project *compiled;
    task task;
    const ingot_value *arguments;
    int64_t started_at;
    pool *pool;
    const ingot_write_services *writes;
    const ingot_cursor_services *cursors; /* these three are a layer above this one */
    const ingot_change_services *changes;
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

    pthread_mutex_t schema_lock; /* held while a schema is being made */
    pthread_mutex_t lock;        /* guards the rest */
    ingot_scope *scope;
    ingot_map *memos;
    ingot_map *verdicts;
} shared_run;

/* Completes a struct whose first fields are set. It lasts until `scope` closes. */
void shared_open(shared_run *self, ingot_scope *scope);

static inline bool shared_has_flag(const shared_run *self, const char *key)
{
    return ingot_get_boolean(self->arguments, key, false);
}

/* Things that one worker has learned and the others need not ask again: NULL until remembered.
 * Each memo is a list of columns, which may be empty. */
const ingot_columns *shared_recall(shared_run *self, const char *key);
void shared_remember(shared_run *self, const char *key, const ingot_columns *columns);

file_verdict *shared_file_verdict(shared_run *self, const node *source);

/* True the first time that it is asked about `key`, or since `shared_forget`. */
bool shared_first_time(shared_run *self, const char *key);
void shared_forget(shared_run *self, const char *key);
