/*
 * Waiting for a lock in short attempts, so that other sessions never queue behind the wait.
 *
 *     retry waiting = retry_start(connection);
 *     do {
 *         status = attempt();
 *     } while (retry_again(&waiting, &status));
 */
#pragma once

#include <ingot/connection.h>

typedef struct retry {
    ingot_connection *connection;
    int64_t deadline; /* 0 until the first attempt has failed, however long that took */
    int64_t pause_ms;
} retry;

retry retry_start(ingot_connection *connection);

/* Pauses and returns true if `*status` is INGOT_RETRY and `lock_wait` has not run out. A cancel
 * during the pause replaces `*status`. */
bool retry_again(retry *self, ingot_status *status);
