/* Which rows a run reads, and which of the table's it replaces. */
#pragma once

#include <ingot/cursors.h>

/* The services of ingot_find_window and ingot_stage_window. */
ingot_status window_find(ingot_ctx *ctx, const ingot_cursor *cursor, const ingot_position *position,
                         const ingot_window **window);
ingot_status window_stage(ingot_ctx *ctx, const ingot_window **window, uint32_t flags,
                          const ingot_relation *target, const ingot_relation **staged);
