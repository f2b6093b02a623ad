/*
 * The rows past a mark, for incremental models, sinks and loaders alike.
 *
 * A *mark* is the greatest value that a column has reached. A *stray* is a row whose value there is
 * NULL or infinite. It is neither before nor past any mark, so every run reads it again.
 */
#pragma once

#include <ingot/cursors.h>

/* Each of these is a condition on `value`, which is SQL of the column's type. */

const char *marks_finite(ingot_scope *scope, const ingot_column *column, const char *value);
/* `below` and `above` say whether the infinities of those sides count. */
const char *marks_stray(ingot_scope *scope, const ingot_column *column, const char *value,
                        bool below, bool above);
/* Whether it is finite, and from `low` until just before `high`. Those are SQL, or NULL for no
 * bound. */
const char *marks_between(ingot_scope *scope, const ingot_column *column, const char *value,
                          const char *low, const char *high);

/* A SELECT of the greatest finite value that is at most `limit`, which may be NULL. Its one column
 * is `greatest`, and it gives one row. */
const char *marks_greatest(ingot_scope *scope, const char *from, const ingot_column *column,
                           const char *limit);

/* A reading of the clock as a value of the column; NULL for a column that holds no dates. */
const char *marks_clock(ingot_scope *scope, const ingot_column *column, int64_t clock);

/* The services that cursors.h lists under "Marks". */
ingot_status marks_read(ingot_ctx *ctx, const ingot_relation *relation, const ingot_column *column,
                        const char **mark);
const char *marks_is_stray(ingot_ctx *ctx, const ingot_column *column);
ingot_status marks_rows_past(ingot_ctx *ctx, const ingot_column *column, const char *mark,
                             bool inclusive, const char **sql);
bool marks_is_shared(ingot_ctx *ctx);
bool marks_was_remade(ingot_ctx *ctx);
const char *marks_is_ahead(ingot_ctx *ctx, const ingot_column *column);
ingot_status marks_list_open(ingot_ctx *ctx, const ingot_column *column, const ingot_value **open);
