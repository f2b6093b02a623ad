/* A named connection: the parameters that each of its sessions connects with. */
#pragma once

#include "wire/session.h"

/* How often each end probes a silent TCP connection. Linux gives up after nine probes. */
#define POSTGRES_KEEPALIVE_SECONDS "15"

/* Shared by all workers, and read-only but for `lacks_state`. */
typedef struct postgres_database {
    ingot_names keywords; /* both end with NULL; of two equal keywords the later counts */
    ingot_names values;
    atomic_bool lacks_state;
} postgres_database;

ingot_status postgres_open(ingot_scope *scope, const ingot_settings *settings,
                           const ingot_value *options, void **database);
void postgres_close(void *database);
