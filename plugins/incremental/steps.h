/*
 * The two ways in which a window's rows reach the destination, whether it is a run's whole window
 * or one batch. A NULL window stands for the whole query.
 *
 * The state holds `clock`, the time of the last run that followed the cursor; `resume`, the end of
 * the last batch of a run that did not finish; `replay`, how far back a change to the model has yet
 * to be applied; and `identity`, the columns by which an append without a key knows a row.
 */
#pragma once

#include "header.h"

/* How far the runs so far have brought `target`. */
ingot_position position_of(ingot_ctx *ctx, const ingot_relation *target, ingot_distance replay);
/* The entries to commit with a window. `resume` is NULL when no batch is left. */
ingot_value *progress_of(ingot_ctx *ctx, int64_t clock, const char *resume);
/* Those for a normal run. A backfill from the command line leaves the run's progress alone, and
 * its `replay` to a later run, as a run that reads nothing does. */
ingot_value *progress_after(ingot_ctx *ctx, const ingot_window *window, ingot_distance replay,
                            const char *resume);
ingot_distance replay_left(ingot_ctx *ctx);

/* The model's write, without its two sides. */
ingot_write write_of(ingot_ctx *ctx, const header *model);

/* Stages the window as a new table, audits it, and promotes it with `progress` as its state. */
ingot_status replace_with_window(ingot_ctx *ctx, const header *model, const ingot_window *window,
                                 const ingot_value *progress);
/* Stages it as a delta, audits that, writes it, audits `target`, and commits with `progress`. */
ingot_status write_window(ingot_ctx *ctx, const header *model, const ingot_window *window,
                          const ingot_relation *target, ingot_value *progress);
