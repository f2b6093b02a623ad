#include "connection/retry.h"

#include "base/clock.h"

enum { FIRST_PAUSE_MS = 4, LONGEST_PAUSE_MS = 400 };

retry retry_start(ingot_connection *connection)
{
    return (retry){.connection = connection, .pause_ms = FIRST_PAUSE_MS};
}

bool retry_again(retry *self, ingot_status *status)
{
    if (*status != INGOT_RETRY) {
        return false;
    }
    const int64_t now = clock_monotonic();
    /* The first failure is always retried, since the adapter may have learned from it to use
     * another method. */
    if (self->deadline == 0) {
        self->deadline = now + self->connection->settings->lock_wait_ms * 1000;
    } else if (now >= self->deadline) {
        return false;
    }
    /* The clock's last digits add jitter, so that two competing sessions do not retry at the same
     * moments. */
    const int64_t pause = self->pause_ms / 2 + now % self->pause_ms;
    self->pause_ms = self->pause_ms * 2 < LONGEST_PAUSE_MS ? self->pause_ms * 2 : LONGEST_PAUSE_MS;

    const ingot_status paused = ingot_pause(self->connection, pause);
    if (paused != INGOT_OK) {
        *status = paused;
        return false;
    }
    self->connection->scope->error = NULL;
    return true;
}
