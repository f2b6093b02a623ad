/*
 * How far back an incremental model's writes have changed its table, for those that read it. It is
 * the record's `writes`:
 *
 *   serial     counts the writes that changed a row
 *   late       the last of them that changed rows before the table's greatest cursor
 *   backfill   the last such whose bounds the command line gave
 *   column     the cursor
 *   log        entries of a `serial`, and the least value `from` that the writes up to it, and
 *              after the entry before, have changed. Both grow along the list, since a write that
 *              goes further back than an earlier one answers for that one too.
 *   moves      entries of a `serial` and of `columns`, as moves.h describes
 */
#pragma once

#include <ingot/changes.h>

/* Behind ingot_publish_window. */
ingot_status write_log_publish(ingot_ctx *ctx, const ingot_window *window, const ingot_write *write,
                               const ingot_value *state);

/* The least cursor that the writes after `serial` have changed; NULL if there are none. */
const char *write_log_since(const ingot_value *writes, int64_t serial);
