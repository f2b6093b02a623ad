/* SQL for moving along a cursor. Unless it says otherwise, each function takes and gives SQL in the
 * binding's `type`. The engine does the calendar's arithmetic. */
#pragma once

#include "services/cursor/binding.h"

/* From text as the engine prints it. NULL gives NULL. */
const char *cursor_value(ingot_scope *scope, const cursor_binding *binding, const char *text);
/* `sql` has the type of `column`. */
const char *cursor_convert(ingot_scope *scope, const cursor_binding *binding,
                           const ingot_column *column, const char *sql);
/* The first instant at which the clocks show `local`, which is SQL for a TIMESTAMP. */
const char *cursor_instant(ingot_scope *scope, const cursor_binding *binding, const char *local);
/* A time that is later by `count` grains, which is SQL too. */
const char *cursor_advance(ingot_scope *scope, const char *time, const char *count, int32_t grain);

const char *cursor_floor(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                         const char *sql);
/* The start of the next grain. */
const char *cursor_past_grain(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                              const char *sql);
/* The value itself if a grain starts there, or else the start of the next. */
const char *cursor_ceiling(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                           const char *sql);
/* The least value that is greater. */
const char *cursor_past_value(ingot_scope *scope, const cursor_binding *binding, const char *sql);
/* The start of the grain that lies `distance` before that of `sql`. */
const char *cursor_back(ingot_scope *scope, const cursor_binding *binding, const char *sql,
                        ingot_distance distance);

/* A bound as the model's query sees it, in the output's own type. NULL gives NULL. */
const char *cursor_bound(ingot_scope *scope, const cursor_binding *binding, const char *text);
