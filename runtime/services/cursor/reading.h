/* A window's rows: conditions on them, and the model's query limited to them. */
#pragma once

#include "services/cursor/binding.h"

/* A window that replaces the rows from `start` until `end`, and reads those of `reads`. */
ingot_window *reading_new_window(ingot_scope *scope, const cursor_binding *binding,
                                 const char *start, const char *end, cursor_span reads);

/* Whether `value` is among the finite values that the span reads. It has the cursor's type. */
const char *reading_within(ingot_scope *scope, const cursor_binding *binding, cursor_span reads,
                           const char *value);
/* The same for a row of a track. It may hold for some more rows. */
const char *reading_track_within(ingot_scope *scope, const cursor_binding *binding,
                                 cursor_span reads, const cursor_track *track);

/* The query over the widest window that a run could have, with no input filtered. */
ingot_status reading_render_widest(ingot_ctx *ctx, const cursor_binding *binding, const char **sql);

/* The services of ingot_render_window and ingot_window_between. */
ingot_status reading_render(ingot_ctx *ctx, const ingot_window *window, const char **sql);
ingot_status reading_between(ingot_ctx *ctx, const ingot_window *window, const char *start,
                             const char *end, const ingot_window **between);
