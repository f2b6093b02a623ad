#include "services/calendar.h"

#include "base/clock.h"

bool calendar_holds(const ingot_column *column)
{
    return column->family == INGOT_FAMILY_DATE || column->family == INGOT_FAMILY_TIMESTAMP ||
           column->family == INGOT_FAMILY_TIMESTAMP_TZ;
}

const char *calendar_type(const ingot_column *column)
{
    return column->family == INGOT_FAMILY_TIMESTAMP_TZ ? CALENDAR_ZONED : CALENDAR_LOCAL;
}

const char *calendar_instant(ingot_scope *scope, int64_t microseconds, const char *type)
{
    const char *whole = clock_format(scope, microseconds);
    const char *text = ingot_format(scope, "%.*s.%06dZ", (int)strlen(whole) - 1, whole,
                                    (int)(microseconds % 1000000));
    return ingot_sql(scope, "CAST(CAST(%L AS " CALENDAR_ZONED ") AS %s)", text, type);
}

const char *calendar_interval(ingot_scope *scope, ingot_duration duration)
{
    return ingot_sql(scope, "INTERVAL '%D months %D days %D microseconds'", duration.months,
                     duration.days, duration.microseconds);
}
