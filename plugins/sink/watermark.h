/*
 * How far an incremental_append has read.
 *
 * The state's `watermarks` has an entry for each sink of the destination, with its `value` and
 * either the `column` that it was read from or, after `ingot watermark set`, none.
 */
#pragma once

#include <ingot/plugin.h>

/* The stored `watermarks`. For a `new_table`, only those set by hand: the others stood for rows
 * that are gone. */
const ingot_value *watermarks_standing(ingot_ctx *ctx, bool new_table);

/* The value in `state` that rows must be past; NULL if there is none. */
ingot_status watermark_read(ingot_ctx *ctx, const ingot_column *column, const ingot_value *state,
                            const char **value);
/* The model's query, limited to rows past `value`. Those with a NULL remain, to be counted. */
ingot_status watermark_filter(ingot_ctx *ctx, const ingot_column *column, const char *value,
                              const char **sql);
/* Puts into `state` the entry that moves the watermark from `value` past the staged rows. */
ingot_status watermark_advance(ingot_ctx *ctx, const ingot_column *column, const char *value,
                               const ingot_relation *staged, ingot_value *state);
