#include "services/calendar.h"

#include "base/clock.h"

bool calendar_holds(const ingot_column *column)
{
    return column->family == INGOT_FAMILY_DATE || column->family == INGOT_FAMILY_TIMESTAMP ||
           column->family == INGOT_FAMILY_TIMESTAMP_TZ;
}

const char *calendar_type(ingot_scope *scope, const ingot_column *column)
{
    return ingot_sql(scope, column->family == INGOT_FAMILY_TIMESTAMP_TZ ? "%{timestamp_tz}"
                                                                        : "%{timestamp}");
}

const char *calendar_instant(ingot_scope *scope, int64_t microseconds, const char *type)
{
    const char *whole = clock_format(scope, microseconds);
    const char *text = ingot_format(scope, "%.*s.%06dZ", (int)strlen(whole) - 1, whole,
                                    (int)(microseconds % 1000000));
    return ingot_sql(scope, "CAST(%{instant}(%L) AS %s)", text, type);
}

const char *calendar_add_hours(ingot_scope *scope, const char *time, int64_t hours)
{
    return ingot_sql(scope, "%{shift_time}(%s, 0, 0, %D)", time, hours * 3600 * 1000000);
}
