/* SQL for points in time. The engine's session is in the project's time zone. */
#pragma once

#include <ingot/relation.h>

#define CALENDAR_ZONED "TIMESTAMP WITH TIME ZONE"
#define CALENDAR_LOCAL "TIMESTAMP"
/* More than daylight saving moves any clocks by. */
#define CALENDAR_SHIFT "INTERVAL '3 hours'"

/* Whether the column holds dates or timestamps. */
bool calendar_holds(const ingot_column *column);
/* The timestamp type that holds all of its values. */
const char *calendar_type(const ingot_column *column);

/* A reading of the clock, in microseconds since 1970, as a value of `type`. */
const char *calendar_instant(ingot_scope *scope, int64_t microseconds, const char *type);
const char *calendar_interval(ingot_scope *scope, ingot_duration duration);
