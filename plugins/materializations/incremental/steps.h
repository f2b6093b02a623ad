/*
 * The two ways in which a window's rows reach the destination, whether it is a run's whole window
 * or one batch. A NULL window stands for the whole query.
 *
 * The state holds the last window's `progress`; `replay`, how far back a change to the model has
 * yet to be applied; and `identity`, the columns by which an append without a key knows a row.
 */
#pragma once

#include "header.h"

/* How far the runs so far have brought `target`. */
ingot_position position_of(ingot_ctx *ctx, const ingot_relation *target, ingot_distance replay);
ingot_distance replay_left(ingot_ctx *ctx);

/* The model's write, for the caller to give a source and a target. */
ingot_write write_of(ingot_ctx *ctx, const header *model);

/* Stages the window as a new table, audits it, and promotes it with its progress as the state. */
ingot_status replace_with_window(ingot_ctx *ctx, const header *model, const ingot_window *window);
/* Stages the window as a delta, audits that, writes it, audits `target`, and commits with its
 * progress. `replay` is the one that the window should cover. */
ingot_status write_window(ingot_ctx *ctx, const header *model, const ingot_window *window,
                          const ingot_relation *target, ingot_distance replay);
