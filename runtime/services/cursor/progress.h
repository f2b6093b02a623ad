/*
 * The entries of the state by which a run goes on from the last.
 *
 * `clock` is the time of the last ordinary run, and `resume` where it stopped if it did not finish.
 * Under `cursor` are:
 *
 * - `column`: the cursor that the rest is about.
 * - `mark`: how far the watermark had settled. The table may hold later rows, as of a backfill.
 * - `from_start`, instead of a mark: no ordinary run has seen a value yet.
 * - `branches`: see branches.c.
 * - `inputs`: see purges.c and starts.h.
 * - `open`: see rereads.c.
 * - `behind`: where a run stopped while it was reading again before its window.
 */
#pragma once

#include <ingot/cursors.h>

/* What a batch of the window commits with, unless it is the last. `end` is the batch's, and
 * `is_behind` says that it lies before the window's start. */
const ingot_value *progress_of_batch(ingot_scope *scope, const ingot_window *window,
                                     const char *end, bool is_behind);
