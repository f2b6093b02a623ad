#include "services/cursor/axis.h"

#include <errno.h>
#include <stdlib.h>

#include "services/calendar.h"

const char *cursor_value(ingot_scope *scope, const cursor_binding *binding, const char *text)
{
    return ingot_sql(scope, "CAST(%L AS %s)", text, binding->type);
}

const char *cursor_convert(ingot_scope *scope, const cursor_binding *binding,
                           const ingot_column *column, const char *sql)
{
    return ingot_sql(
        scope, column->family == INGOT_FAMILY_DECIMAL ? "CAST(FLOOR(%s) AS %s)" : "CAST(%s AS %s)",
        sql, binding->type);
}

/* Whether one reading of the clocks may stand for two of its values. */
static bool repeats_hours(const cursor_binding *binding)
{
    return binding->clocks_change && binding->column->family == INGOT_FAMILY_TIMESTAMP_TZ;
}

/* An engine takes a repeated reading for its later instant. Counting on from a reading before the
 * clocks went back gives the earlier one. */
const char *cursor_instant(ingot_scope *scope, const cursor_binding *binding, const char *local)
{
    const char *plain = ingot_sql(scope, "CAST(%s AS %s)", local, binding->type);
    if (!repeats_hours(binding)) {
        return plain;
    }
    const char *before = ingot_sql(scope, "CAST(%s AS %{timestamp_tz})",
                                   calendar_add_hours(scope, local, -CALENDAR_SHIFT_HOURS));
    const char *counted = calendar_add_hours(scope, before, CALENDAR_SHIFT_HOURS);
    return ingot_sql(scope, "CASE WHEN CAST(%s AS %{timestamp}) = %s THEN %s ELSE %s END", counted,
                     local, counted, plain);
}

const char *cursor_advance(ingot_scope *scope, const char *time, const char *count, int32_t grain)
{
    return grain == INGOT_GRAIN_QUARTER
               ? ingot_sql(scope, "%{add_time}(%s, 3 * (%s), month)", time, count)
               : ingot_sql(scope, "%{add_time}(%s, %s, %s)", time, count, ingot_grain_name(grain));
}

/* The reading of the clocks at which the value's grain starts. */
static const char *local_floor(ingot_scope *scope, int32_t grain, const char *sql)
{
    return ingot_sql(scope, "CAST(%{date_trunc}(%L, CAST(%s AS %{timestamp})) AS %{timestamp})",
                     ingot_grain_name(grain), sql);
}

/* A second or a minute of a repeated hour is counted in elapsed time, as two periods. */
static bool counts_elapsed_time(const cursor_binding *binding, int32_t grain)
{
    return repeats_hours(binding) && (grain == INGOT_GRAIN_SECOND || grain == INGOT_GRAIN_MINUTE);
}

const char *cursor_floor(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                         const char *sql)
{
    if (binding->integer) {
        return sql;
    }
    const char *local = local_floor(scope, grain, sql);
    return counts_elapsed_time(binding, grain)
               ? ingot_sql(scope, "%{move_back}(%s, CAST(%s AS %{timestamp}), %s)", sql, sql, local)
               : cursor_instant(scope, binding, local);
}

const char *cursor_past_grain(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                              const char *sql)
{
    if (binding->integer) {
        return cursor_past_value(scope, binding, sql);
    }
    return counts_elapsed_time(binding, grain)
               ? cursor_advance(scope, cursor_floor(scope, binding, grain, sql), "1", grain)
               : cursor_instant(scope, binding,
                                cursor_advance(scope, local_floor(scope, grain, sql), "1", grain));
}

const char *cursor_ceiling(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                           const char *sql)
{
    return binding->integer
               ? sql
               : cursor_past_grain(scope, binding, grain,
                                   ingot_sql(scope, "%{shift_time}(%s, 0, 0, -1)", sql));
}

const char *cursor_past_value(ingot_scope *scope, const cursor_binding *binding, const char *sql)
{
    if (binding->integer) {
        return ingot_sql(scope, "(%s + 1)", sql);
    }
    return ingot_sql(scope,
                     binding->column->family == INGOT_FAMILY_DATE ? "%{shift_time}(%s, 0, 1, 0)"
                                                                  : "%{shift_time}(%s, 0, 0, 1)",
                     sql);
}

const char *cursor_back(ingot_scope *scope, const cursor_binding *binding, const char *sql,
                        ingot_distance distance)
{
    if (binding->integer) {
        return ingot_sql(scope, "(%s - %D)", sql, distance.count);
    }
    const ingot_duration back = distance.duration;
    const char *earlier = ingot_sql(scope, "%{shift_time}(%s, %D, %D, %D)",
                                    cursor_floor(scope, binding, binding->grain, sql), -back.months,
                                    -back.days, -back.microseconds);
    return cursor_floor(scope, binding, binding->grain, earlier);
}

static bool fits_bigint(const char *text)
{
    errno = 0;
    return text == NULL || strtoll(text, NULL, 10) == 0 || errno == 0;
}

const char *cursor_bound(ingot_scope *scope, const cursor_binding *binding, const char *text)
{
    if (binding->integer) {
        /* An index on an integer column cannot serve the wide type, so it is the last resort. */
        return fits_bigint(text) ? ingot_sql(scope, "CAST(%L AS BIGINT)", text)
                                 : cursor_value(scope, binding, text);
    }
    const char *value = cursor_value(scope, binding, text);
    return binding->column->family == INGOT_FAMILY_DATE
               ? ingot_sql(scope, "CAST(%s AS DATE)", value)
               : value;
}
