/*
 * Batches lie on a grid that starts with the window. A value's place on it is a whole number of
 * units. Days and longer units are counted on the local calendar, and shorter ones in elapsed time.
 */
#pragma once

#include "services/cursor/binding.h"

typedef struct grid {
    ingot_scope *scope;
    const cursor_binding *binding;
    int32_t unit; /* NONE for an integer, or if the batch size suits no unit */
    int64_t units_a_batch;
    const char *origin; /* SQL */
} grid;

/* A batch that is shorter than the cursor's grain is raised to whole grains. */
grid grid_of(ingot_scope *scope, const ingot_window *window);

/* Each of these takes and gives SQL. A value is in the binding's `type`. */

/* How many whole units `value` is past the origin. */
const char *grid_units_of(const grid *self, const char *value);
/* The unit at which the batch of `value` starts. */
const char *grid_batch_of(const grid *self, const char *value);
/* The value that lies `units` past the origin. */
const char *grid_value_at(const grid *self, const char *units);
/* The end of the batch that starts at `unit`. */
const char *grid_end_of(const grid *self, const char *unit);
