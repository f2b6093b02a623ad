/* Clocks and durations. */
#pragma once

#include <ingot/toolkit.h>

/* Microseconds from an arbitrary start; it never steps back. */
int64_t clock_monotonic(void);
/* Microseconds since 1970, UTC. */
int64_t clock_now(void);
/* Formats a time as "2026-04-01T09:30:00Z". */
const char *clock_format(ingot_scope *scope, int64_t microseconds);

/* Implements ingot_parse_duration. */
bool duration_parse(const char *text, ingot_duration *duration);
/* Counts a month as 30 days and a day as 24 hours. */
int64_t duration_milliseconds(ingot_duration duration);
