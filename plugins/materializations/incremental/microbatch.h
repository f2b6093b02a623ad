/* A window, written batch by batch. */
#pragma once

#include "header.h"

/* A run's window, and its batches if the model has any. */
typedef struct run_window {
    const ingot_window *window; /* NULL without a cursor, or in a plan that cannot know it yet */
    ingot_distance replay;      /* the replay that the window should cover */
    const ingot_value *seen;    /* the writes upstream that it covers; NULL for none */
    ingot_windows batches;
    const ingot_relation *shadow; /* of the interrupted rebuild to resume, or NULL */
} run_window;

/* These two only read. `target` is NULL for a rebuild, and `reach` is as in ingot_position. */
ingot_status run_window_find(ingot_ctx *ctx, const header *model, const ingot_relation *target,
                             ingot_distance replay, const ingot_reach *reach, run_window *found);
ingot_status run_window_split(ingot_ctx *ctx, const header *model, const ingot_relation *target,
                              run_window *found);

ingot_status microbatch_update(ingot_ctx *ctx, const header *model, const run_window *planned,
                               const ingot_relation *target);
ingot_status microbatch_rebuild(ingot_ctx *ctx, const header *model, const run_window *planned);
