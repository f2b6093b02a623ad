#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/scope.h"

/* More threads than these would only wait for the file system's locks. */
enum { MOST_THREADS = 4, TASKS_A_THREAD = 256, TASKS_A_TURN = 16 };

typedef struct work {
    parallel_task task;
    void *argument;
    size_t count;
    atomic_size_t next;
} work;

typedef struct worker {
    work *shared;
    ingot_scope *scope;
    pthread_t thread;
} worker;

static void *run_tasks(void *argument)
{
    const worker *self = argument;
    work *shared = self->shared;
    for (size_t first = atomic_fetch_add(&shared->next, TASKS_A_TURN); first < shared->count;
         first = atomic_fetch_add(&shared->next, TASKS_A_TURN)) {
        for (size_t i = first; i < shared->count && i < first + TASKS_A_TURN; i++) {
            shared->task(self->scope, shared->argument, i);
        }
    }
    return NULL;
}

static size_t count_threads(size_t tasks)
{
    cpu_set_t cores;
    const size_t usable =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    const size_t most = usable < MOST_THREADS ? usable : MOST_THREADS;
    return tasks / TASKS_A_THREAD < most ? tasks / TASKS_A_THREAD : most;
}

void parallel_each(ingot_scope *scope, size_t count, parallel_task task, void *argument)
{
    work shared = {task, argument, count};
    const size_t threads = count_threads(count);
    worker *others = ingot_allocate(scope, threads * sizeof *others);
    size_t started = 0;
    /* If a thread cannot start, the others do its tasks. */
    for (; started + 1 < threads; started++) {
        others[started] = (worker){&shared, scope_open_child(scope)};
        if (pthread_create(&others[started].thread, NULL, run_tasks, &others[started]) != 0) {
            break;
        }
    }
    run_tasks(&(worker){&shared, scope_open_child(scope)});
    while (started > 0) {
        pthread_join(others[--started].thread, NULL);
    }
}
