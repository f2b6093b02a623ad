/* Keeps a window that Ingot chose from replacing stored rows that cannot be computed again. */
#pragma once

#include "services/cursor/binding.h"

/* Narrows the window's `condition`, and takes out of `*staged` the rows that would do such harm to
 * `target`. */
ingot_status sparing_apply(ingot_ctx *ctx, const ingot_relation *target,
                           const ingot_window **window, const ingot_relation **staged);
