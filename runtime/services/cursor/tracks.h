/* Which inputs a cursor runs along: those that are filtered, and those that say where it ends. */
#pragma once

#include "services/cursor/binding.h"

/* Proves what it can, finds the tracks, and reports `input_filters`. If the binding follows the
 * output, that track's relation is left for the caller. */
ingot_status tracks_bind(ingot_ctx *ctx, cursor_binding *binding);

/* The track by which the mention is filtered; NULL if it is read whole. */
const cursor_track *tracks_filter_of(const cursor_binding *binding, size_t mention_index);

/* Whether the header orders a filter that is not proved. */
bool tracks_obey_orders(const cursor_binding *binding);
/* The track's name in the progress. */
const char *tracks_key(ingot_scope *scope, const cursor_binding *binding, size_t index);
