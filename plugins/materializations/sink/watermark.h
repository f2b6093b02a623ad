/*
 * How far an incremental_append has read.
 *
 * The state's `watermarks` has an entry for each sink of the destination:
 *
 *   value     the watermark; missing if there is none yet, or after `ingot watermark reset`
 *   column    that it was read from; missing after `ingot watermark set` or `reset`
 *   ties      hashes of the rows that were written at it; without them, none there is read again
 *   strays    hashes of those whose value is NULL or infinite; without them, the table tells
 *   checksum  of the ties, as the query last gave them
 *   ahead     hashes of the rows that were written past it, since they were dated in the future
 *   ahead_values  their values, between commas
 *   open      see late_commits.h
 *   identity  of the table as the sink last found it
 */
#pragma once

#include <ingot/plugin.h>

typedef struct watermark {
    const ingot_column *column; /* of the query */
    const char *value;          /* NULL if there is none */
    const ingot_value *ties;
    const ingot_value *strays;
    const char *checksum;
    const ingot_value *ahead;
    const char *ahead_values;
    const ingot_value *open;
    bool from_table; /* the value was read from the table, whose rows at it are the ties */
} watermark;

/* The stored `watermarks`. For a `new_table`, only those set by hand: the others stood for rows
 * that are gone. */
const ingot_value *watermarks_still_valid(ingot_ctx *ctx, bool new_table);

/* Finds the sink's watermark in `state`, or else from its table. */
ingot_status watermark_read(ingot_ctx *ctx, const ingot_column *column, const ingot_value *state,
                            watermark *mark);
/* Makes it the sink's entry in `state`. */
void watermark_store(ingot_ctx *ctx, const watermark *mark, ingot_value *state);
