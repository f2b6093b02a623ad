/* Where a run starts and ends along its cursor. */
#pragma once

#include <ingot/cursors.h>

/* Behind ingot_find_window. */
ingot_status window_find(ingot_ctx *ctx, const ingot_cursor *cursor, const ingot_position *position,
                         const ingot_window **window);
