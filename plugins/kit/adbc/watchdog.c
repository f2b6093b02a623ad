#include "adbc/watchdog.h"

#include <time.h>

enum { REPEAT_MS = 10 };

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void sleep_until(adbc_watchdog *self, int64_t moment_ms)
{
    const struct timespec moment = {moment_ms / 1000, moment_ms % 1000 * 1000000};
    pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &moment);
}

static void *patrol(void *argument)
{
    adbc_watchdog *self = argument;

    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        if (self->watching && self->ending != ADBC_UNDISTURBED) {
            self->interrupt(self->argument);
            sleep_until(self, now_ms() + REPEAT_MS);
        } else if (!self->watching || self->deadline_ms == 0) {
            pthread_cond_wait(&self->changed, &self->lock);
        } else if (now_ms() < self->deadline_ms) {
            sleep_until(self, self->deadline_ms);
        } else {
            self->ending = ADBC_TIMED_OUT;
        }
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void destroy(adbc_watchdog *self)
{
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
}

ingot_status adbc_start_watchdog(ingot_scope *scope, adbc_watchdog *watchdog,
                                 void (*interrupt)(void *), void *argument)
{
    *watchdog = (adbc_watchdog){.interrupt = interrupt, .argument = argument};
    pthread_mutex_init(&watchdog->lock, NULL);
    pthread_cond_init(&watchdog->changed, NULL);
    const int number = pthread_create(&watchdog->thread, NULL, patrol, watchdog);
    if (number != 0) {
        destroy(watchdog);
        return ingot_fail(scope, "connection_failed", "cannot start a thread: %s",
                          strerror(number));
    }
    return INGOT_OK;
}

void adbc_stop_watchdog(adbc_watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopping = true;
    pthread_cond_signal(&watchdog->changed);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    destroy(watchdog);
}

void adbc_watch(adbc_watchdog *watchdog, int64_t timeout_ms)
{
    pthread_mutex_lock(&watchdog->lock);
    watchdog->watching = true;
    watchdog->ending = ADBC_UNDISTURBED;
    watchdog->deadline_ms = timeout_ms > 0 ? now_ms() + timeout_ms : 0;
    if (timeout_ms > 0) {
        pthread_cond_signal(&watchdog->changed);
    }
    pthread_mutex_unlock(&watchdog->lock);
}

adbc_ending adbc_unwatch(adbc_watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    const adbc_ending ending = watchdog->watching ? watchdog->ending : ADBC_UNDISTURBED;
    watchdog->watching = false;
    pthread_mutex_unlock(&watchdog->lock);
    return ending;
}

void adbc_cancel(adbc_watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    watchdog->ending = ADBC_CANCELLED;
    pthread_cond_signal(&watchdog->changed);
    pthread_mutex_unlock(&watchdog->lock);
}
