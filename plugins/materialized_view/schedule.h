/* refresh_schedule: cron lines and fixed intervals. */
#pragma once

#include <ingot/toolkit.h>

/* Either an interval, or a set of bits for each field of a cron line. */
typedef struct schedule {
    int64_t interval; /* in seconds; 0 for cron */
    uint64_t minutes;
    uint64_t hours;
    uint64_t days;
    uint64_t months;
    uint64_t weekdays; /* Sunday is 0 */
    bool either_day;   /* both day fields are restricted, so a day need only match one */
} schedule;

/* A line that never fires, such as one for 30 February, is an error too. */
ingot_status schedule_parse(ingot_scope *scope, const char *text, ingot_place place,
                            schedule *parsed);

/* An instant, and the time zone's offset from UTC at that instant, both in seconds. */
typedef struct moment {
    int64_t time;
    int64_t offset;
} moment;

/* Seconds from `now` until the first time after `last`; 0 or less if that has come. */
int64_t schedule_wait(const schedule *self, moment last, moment now);
