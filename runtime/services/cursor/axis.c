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
    const char *counted = ingot_sql(
        scope, "CAST(%s - " CALENDAR_SHIFT " AS " CALENDAR_ZONED ") + " CALENDAR_SHIFT, local);
    return ingot_sql(scope, "CASE WHEN CAST(%s AS " CALENDAR_LOCAL ") = %s THEN %s ELSE %s END",
                     counted, local, counted, plain);
}

const char *cursor_step(ingot_scope *scope, int32_t grain)
{
    return grain == INGOT_GRAIN_QUARTER
               ? "INTERVAL '3 months'"
               : ingot_sql(scope, "INTERVAL '1 %s'", ingot_grain_name(grain));
}

/* The reading of the clocks at which the value's grain starts. */
static const char *local_floor(ingot_scope *scope, int32_t grain, const char *sql)
{
    return ingot_sql(scope,
                     "CAST(DATE_TRUNC(%L, CAST(%s AS " CALENDAR_LOCAL ")) AS " CALENDAR_LOCAL ")",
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
               ? ingot_sql(scope, "(%s - (CAST(%s AS " CALENDAR_LOCAL ") - %s))", sql, sql, local)
               : cursor_instant(scope, binding, local);
}

const char *cursor_past_grain(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                              const char *sql)
{
    if (binding->integer) {
        return cursor_past_value(scope, binding, sql);
    }
    const char *step = cursor_step(scope, grain);
    return counts_elapsed_time(binding, grain)
               ? ingot_sql(scope, "(%s + %s)", cursor_floor(scope, binding, grain, sql), step)
               : cursor_instant(scope, binding,
                                ingot_sql(scope, "%s + %s", local_floor(scope, grain, sql), step));
}

const char *cursor_ceiling(ingot_scope *scope, const cursor_binding *binding, int32_t grain,
                           const char *sql)
{
    return binding->integer
               ? sql
               : cursor_past_grain(scope, binding, grain,
                                   ingot_sql(scope, "(%s - INTERVAL '1 microsecond')", sql));
}

const char *cursor_past_value(ingot_scope *scope, const cursor_binding *binding, const char *sql)
{
    const char *step = binding->column->family == INGOT_FAMILY_DATE ? "INTERVAL '1 day'"
                                                                    : "INTERVAL '1 microsecond'";
    return ingot_sql(scope, "(%s + %s)", sql, binding->integer ? "1" : step);
}

const char *cursor_back(ingot_scope *scope, const cursor_binding *binding, const char *sql,
                        ingot_distance distance)
{
    if (binding->integer) {
        return ingot_sql(scope, "(%s - %D)", sql, distance.count);
    }
    const char *earlier =
        ingot_sql(scope, "%s - %s", cursor_floor(scope, binding, binding->grain, sql),
                  calendar_interval(scope, distance.duration));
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
