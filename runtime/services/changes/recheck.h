/* Whether a change to a model's logic changes the values that its table already holds. */
#pragma once

#include <ingot/changes.h>

/* Behind ingot_compare_stored. */
ingot_status recheck_stored(ingot_ctx *ctx, const ingot_window *window, const ingot_write *write,
                            const ingot_comparison **comparison);
