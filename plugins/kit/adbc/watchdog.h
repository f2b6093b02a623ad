/*
 * Ends a statement that was cancelled or has run too long.
 *
 * A driver forgets an interrupt that arrives between two of a statement's steps, so a thread
 * repeats it until the statement has ended.
 */
#pragma once

#include <ingot/toolkit.h>
#include <pthread.h>

typedef enum { ADBC_UNDISTURBED, ADBC_CANCELLED, ADBC_TIMED_OUT } adbc_ending;

typedef struct adbc_watchdog {
    void (*interrupt)(void *argument);
    void *argument;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool stopping;
    bool watching;
    int64_t deadline_ms; /* 0 for none */
    adbc_ending ending;
} adbc_watchdog;

ingot_status adbc_start_watchdog(ingot_scope *scope, adbc_watchdog *watchdog,
                                 void (*interrupt)(void *), void *argument);
void adbc_stop_watchdog(adbc_watchdog *watchdog);

/* These two go around a statement. A `timeout_ms` of 0 is none. */
void adbc_watch(adbc_watchdog *watchdog, int64_t timeout_ms);
adbc_ending adbc_unwatch(adbc_watchdog *watchdog);

/* From any thread. Does nothing between statements. */
void adbc_cancel(adbc_watchdog *watchdog);
