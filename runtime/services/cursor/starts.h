/*
 * Whether the inputs of a query that is not proved have lost rows. The query's own rows cannot
 * tell, since its least cursor also rises when that is such as a group's latest time.
 *
 * No column is known to matter, so the least of each date and integer column is noted, once. It is
 * in the progress's `inputs`, under the input's name.
 */
#pragma once

#include "services/cursor/search.h"

typedef INGOT_LIST(const ingot_rows *) start_answers;

/* Queues a statement for each input that has no note yet, and takes the answers. */
start_answers starts_queue(const window_search *self);
void starts_take(window_search *self, const start_answers *answers);

/* Whether any of those values has risen, or is not known. It reads the inputs whole. */
ingot_status starts_have_risen(ingot_ctx *ctx, const cursor_binding *binding, bool *risen);
