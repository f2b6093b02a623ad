/* Stored rows that a replay would delete, and that the query can no longer give. */
#pragma once

#include <ingot/changes.h>

/* Behind ingot_find_loss. */
ingot_status loss_find(ingot_ctx *ctx, const ingot_window *window, const char *start,
                       const char *end, const char **loss);
