/* Starts and stops the capture that serves a view. Each step is a short transaction of its own. */
#pragma once

#include <ingot/capture.h>

/* Only the strict policy fails for want of capture. Under the others this warns, and sets
 * `*failure` to the cause. */
ingot_status capturing_start(ingot_ctx *ctx, ingot_change_log *log, const char **failure);

/* Removes the view's logs but those `kept`. It never changes how the model ends. */
void capturing_stop(ingot_ctx *ctx, const ingot_change_logs *kept);
