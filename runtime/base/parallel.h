/* Spreads many small, independent tasks, such as reading a file each, over the cores. */
#pragma once

#include <ingot/toolkit.h>

/* `scope` is the calling thread's own, and lasts as long as the one given to parallel_each. */
typedef void (*parallel_task)(ingot_scope *scope, void *argument, size_t index);

/* Runs the task once for each index below `count`, in any order, and waits for all. */
void parallel_each(ingot_scope *scope, size_t count, parallel_task task, void *argument);
