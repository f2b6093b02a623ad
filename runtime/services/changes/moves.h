/*
 * The values that rows have left when a write replaced them by key. The table no longer shows
 * those, and a reader that groups by such a column must compute them again.
 *
 * An entry's `columns` maps the cursor, and each date or timestamp column, to the `low` and the
 * `high` of the values that were left.
 */
#pragma once

#include <ingot/changes.h>

/* Call it before the write. NULL if the write moves no row. */
const ingot_rows *moves_queue(ingot_ctx *ctx, const ingot_write *write, const ingot_column *cursor);
/* The entry for that answer; NULL if no row has moved. */
ingot_value *moves_entry(ingot_scope *scope, const ingot_rows *answer);
/* Makes `later` answer for both. */
void moves_join(ingot_scope *scope, const ingot_value *earlier, ingot_value *later);

/* The `columns` of one entry for all the writes after `serial`; NULL if none has moved a row. */
const ingot_value *moves_since(ingot_scope *scope, const ingot_value *writes, int64_t serial);
