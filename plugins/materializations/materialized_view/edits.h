/*
 * Notices rows of the view that were changed outside a refresh, without reading the view.
 *
 * Changes to the view are captured like those to its tables, in a log without columns. A refresh
 * forgets the entries that it makes itself, so any that remain are another writer's.
 */
#pragma once

#include <ingot/capture.h>

typedef struct edit_watch {
    ingot_change_log *log;
    bool is_sound;           /* the log has seen every change since the view was right */
    const ingot_rows *probe; /* whether the view has a row, once it is flushed */
} edit_watch;

edit_watch edits_new_watch(ingot_ctx *ctx);

/* Queues the reading of whether the view has a row. */
void edits_probe(ingot_ctx *ctx, edit_watch *self);
/* Says how the view was changed since the refresh that stored `state`; NULL if it was not. First
 * inspect the log, and call edits_probe. */
const char *edits_find(const edit_watch *self, const ingot_value *state);
/* Adds what edits_find will need to the state that this refresh stores. */
void edits_save_state(ingot_ctx *ctx, const edit_watch *self, ingot_value *state);

/* Whether the state is from a release that did not watch the view. */
bool edits_were_unwatched(const ingot_value *state);
