#include "services/cursor/progress.h"

#include "services/cursor/search.h"

#define CURSOR_KEY "cursor"

const ingot_value *progress_read(const ingot_value *state, const char *column)
{
    const ingot_value *entry = ingot_get(state, CURSOR_KEY);
    return ingot_is(entry, "column", column) ? entry : NULL;
}

static void put_mark(ingot_scope *scope, ingot_value *entry, const char *mark, bool from_start)
{
    ingot_put_text(scope, entry, "mark", mark);
    ingot_put(scope, entry, "from_start", from_start ? ingot_new_boolean(scope, true) : NULL);
}

const ingot_value *progress_of_window(const window_search *self, const char *reached,
                                      const char *mark)
{
    ingot_scope *scope = self->ctx->scope;
    const bool rebuilds = self->position->target == NULL;
    ingot_value *progress = ingot_new_value(scope, INGOT_MAPPING);
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "column", self->binding->column->name);
    if (search_is_requested(self) && !rebuilds) {
        /* A backfill moves nothing, but the table's greatest value may no longer tell the place. */
        if (ingot_get(self->earlier, "mark") == NULL) {
            entry = self->earlier != NULL ? ingot_copy_value(scope, self->earlier) : entry;
            put_mark(scope, entry, reached, reached == NULL);
            ingot_put(scope, progress, CURSOR_KEY, entry);
        }
        return progress;
    }
    if (!search_is_requested(self) && !self->binding->cursor->exclusive) {
        put_mark(scope, entry, mark, mark == NULL && reached == NULL);
        ingot_put(scope, entry, "branches", self->branches);
        ingot_put(scope, entry, "inputs", self->inputs);
        ingot_put(scope, entry, "open", self->open->items.count > 0 ? self->open : NULL);
    }
    ingot_put(scope, progress, "clock", ingot_new_integer(scope, self->ctx->started_at));
    ingot_put(scope, progress, "resume", ingot_new_value(scope, INGOT_NULL));
    ingot_put(scope, progress, CURSOR_KEY, entry);
    return progress;
}

const ingot_value *progress_of_batch(ingot_scope *scope, const ingot_window *window,
                                     const char *end, bool is_behind)
{
    if (ingot_get(window->progress, "clock") == NULL) {
        return window->progress;
    }
    const ingot_value *earlier = window->binding->earlier;
    ingot_value *progress = ingot_copy_value(scope, window->progress);
    ingot_value *entry = ingot_copy_value(scope, ingot_get(progress, CURSOR_KEY));
    put_mark(scope, entry, ingot_get_text(earlier, "mark", NULL), false);
    ingot_put(scope, entry, "inputs", ingot_get(earlier, "inputs"));
    ingot_put_text(scope, entry, "behind", is_behind ? end : NULL);
    ingot_put(scope, progress, CURSOR_KEY, entry);
    ingot_put_text(scope, progress, "resume", is_behind ? window->start : end);
    return progress;
}
