/* SQL for points in time. The engine's session is in the project's time zone. */
#pragma once

#include <ingot/relation.h>

/* More than daylight saving moves any clocks by. */
enum { CALENDAR_SHIFT_HOURS = 3 };

/* Whether the column holds dates or timestamps. */
bool calendar_holds(const ingot_column *column);
/* The timestamp type that holds all of its values. */
const char *calendar_type(ingot_scope *scope, const ingot_column *column);

/* A reading of the clock, in microseconds since 1970, as a value of `type`. */
const char *calendar_instant(ingot_scope *scope, int64_t microseconds, const char *type);
/* A time that is later by so many elapsed hours, or earlier if they are negative. */
const char *calendar_add_hours(ingot_scope *scope, const char *time, int64_t hours);
