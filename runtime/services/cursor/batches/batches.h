/* A window cut into batches. */
#pragma once

#include <ingot/cursors.h>

/* The services of ingot_split_window and ingot_batch_order. */
ingot_status batches_split(ingot_ctx *ctx, const ingot_window *window,
                           const ingot_relation *emptied, ingot_windows *batches);
const char *batches_order(ingot_ctx *ctx, const ingot_window *window);
