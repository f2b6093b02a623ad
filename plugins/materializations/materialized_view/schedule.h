/* refresh_schedule: cron lines and fixed intervals. */
#pragma once

#include <ingot/toolkit.h>

enum { SCHEDULE_FIRST_YEAR = 1970, SCHEDULE_LAST_YEAR = 2199 };

/* The values that one field of a cron line has, by their distance from the field's least. */
typedef struct cron_values {
    bool has[SCHEDULE_LAST_YEAR - SCHEDULE_FIRST_YEAR + 1];
} cron_values;

/* Either an interval, or a cron line. */
typedef struct schedule {
    int64_t interval; /* in seconds; 0 for cron */
    int64_t second;
    cron_values minutes;
    cron_values hours;
    cron_values days;
    cron_values months;
    cron_values weekdays; /* Sunday is the first, and in five-field cron the eighth too */
    cron_values years;
    bool either_day; /* both day fields are restricted, so a day need only match one */

    /* Quartz's ways to name one day of each month. */
    bool counts_back;     /* L: `days` counts back from the month's last day */
    bool nearest_workday; /* W: a day of the weekend gives way to the nearest Monday or Friday */
    int64_t week;         /* # and L: which of the month's such weekdays; -1 is the last, 0 any */
} schedule;

/* A line that never fires, such as one for 30 February, is an error too. */
ingot_status schedule_parse(ingot_scope *scope, const char *text, ingot_place place,
                            schedule *parsed);

/* An instant, and the time zone's offset from UTC at that instant, both in seconds. */
typedef struct moment {
    int64_t time;
    int64_t offset;
} moment;

/* Seconds from `now` until the first time after `last`; 0 or less if that has come. A line whose
 * years are over gives INT32_MAX. */
int64_t schedule_wait(const schedule *self, moment last, moment now);
