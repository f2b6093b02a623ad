/* How far back a window must start for the rows that incremental models upstream have changed. */
#pragma once

#include <ingot/changes.h>

/* Behind ingot_find_reach. */
ingot_status reach_back_find(ingot_ctx *ctx, const ingot_window *window, const ingot_value *seen,
                             const ingot_reach **reach);
