/* Type 2 history, for snapshots and sinks alike. */
#pragma once

#include <ingot/writes.h>

/* Behind ingot_publish_history. */
ingot_status history_publish(ingot_ctx *ctx, const ingot_history *request,
                             const ingot_value *state);
