/* Starts and stops the capture that serves a view. Each step is a short transaction of its own. */
#pragma once

#include <ingot/capture.h>

/* If capture cannot start, this fails under the strict policy. Under the others it warns, and sets
 * `*failure` to the cause. */
ingot_status capturing_start(ingot_ctx *ctx, ingot_change_log *log, const char **failure);

/* Removes the view's logs, except those in `kept`. A failure here never fails the model. */
void capturing_stop(ingot_ctx *ctx, const ingot_change_logs *kept);
