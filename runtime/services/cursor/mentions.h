/* The places where a model's query reads its inputs, and the query with other SQL in them. */
#pragma once

#include "execute/job.h"
#include "services/cursor/binding.h"

/* The input of each mention, in the query's order. */
ingot_names mentions_list(ingot_scope *scope, const node *model);

/* The query, with `stand_ins[i]` after FROM in place of mention i. A NULL leaves that one as it is.
 * `start` and `end` are SQL for the cursor's bounds. */
ingot_status mentions_render(ingot_ctx *ctx, const node *model, const char *const *stand_ins,
                             const char *start, const char *end, const char **sql);

/* Fills `found` for the query's output column `cursor`. `columns` maps an input's name to its
 * ingot_columns, and may lack some. */
ingot_status mentions_prove(ingot_ctx *ctx, const node *model, const ingot_map *columns,
                            const ingot_column *cursor, proof *found);

/* Whether the query has __cursor_start() or __cursor_end(). */
bool mentions_bounds(const node *model);
/* Whether a row of this SQL may be made from several, as by a grouping or a window. */
bool mentions_combine_rows(ingot_scope *scope, const char *sql);
