#include "base/clock.h"

#include <ctype.h>
#include <time.h>

#define SECOND INT64_C(1000000)
#define DAY (86400 * SECOND)
/* This is ten thousand years. Durations below it can be added and multiplied without overflow. */
#define LONGEST (3652500 * DAY)

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

int64_t clock_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

const char *clock_format(ingot_scope *scope, int64_t microseconds)
{
    const time_t seconds = microseconds / SECOND;
    struct tm parts;
    gmtime_r(&seconds, &parts);
    return ingot_format(scope, "%04d-%02d-%02dT%02d:%02d:%02dZ", parts.tm_year + 1900,
                        parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
}

static int64_t rough_microseconds(ingot_duration duration)
{
    return (duration.months * 30 + duration.days) * DAY + duration.microseconds;
}

int64_t duration_milliseconds(ingot_duration duration)
{
    return rough_microseconds(duration) / 1000;
}

static const ingot_duration *read_unit(const char **text)
{
    static const struct {
        const char *name;
        ingot_duration length;
    } units[] = {
        {"y", {12, 0, 0}},          {"mo", {1, 0, 0}},     {"w", {0, 7, 0}},
        {"d", {0, 1, 0}},           {"ms", {0, 0, 1000}},  {"h", {0, 0, 3600 * SECOND}},
        {"m", {0, 0, 60 * SECOND}}, {"s", {0, 0, SECOND}},
    };
    for (size_t i = 0; i < INGOT_COUNT(units); i++) {
        if (strncmp(*text, units[i].name, strlen(units[i].name)) == 0) {
            *text += strlen(units[i].name);
            return &units[i].length;
        }
    }
    return NULL;
}

bool duration_parse(const char *text, ingot_duration *duration)
{
    *duration = (ingot_duration){0};
    do {
        if (!isdigit((unsigned char)*text)) {
            return false;
        }
        int64_t count = 0;
        for (; isdigit((unsigned char)*text) && count <= LONGEST; text++) {
            count = count * 10 + (*text - '0');
        }
        const ingot_duration *unit = read_unit(&text);
        if (unit == NULL ||
            count > (LONGEST - rough_microseconds(*duration)) / rough_microseconds(*unit)) {
            return false;
        }
        duration->months += count * unit->months;
        duration->days += count * unit->days;
        duration->microseconds += count * unit->microseconds;
    } while (*text != '\0');
    return true;
}
