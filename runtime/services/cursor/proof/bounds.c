/*
 * Turns a range of the cursor into one of the column that it comes from, by undoing each step, last
 * first. A bound may come out wider than it need be, and never narrower.
 *
 * Where the clocks change, neither the reading of an instant nor the instant of a reading keeps
 * order. The bounds allow for one change in any REACH. Engines take a repeated reading for its
 * later instant, and read a skipped one as if the clocks had not yet changed.
 *
 * Zones are named, and elapsed time is counted in UTC, so that a planner can work each bound out
 * once, and not for each row.
 *
 * This SQL is PostgreSQL's. A proof needs the adapter's `parse`, so no other engine is sent it.
 */
#include <ingot/syntax.h>

#include "services/cursor/proof/proof.h"
#include "services/cursor/proof/steps.h"

/* No change of the clocks has been greater. */
#define REACH "INTERVAL '25 hours'"
#define MOMENT "INTERVAL '1 microsecond'"
#define WIDE_INTEGER "DECIMAL(38, 0)"

/* An exact bound repeats the one that it is made from, so one that is this long gets a loose one.
 */
enum { LONG_SQL = 2000 };

/* One end of a range: the least value inside it, or the least above it. */
typedef struct bound {
    ingot_scope *scope;
    bool upper;
    const char *zone; /* of the present step; NULL for that of the session, which has no name */
} bound;

static const char *interval_of(ingot_scope *scope, ingot_duration duration)
{
    return ingot_sql(scope, "INTERVAL '%D months %D days %D microseconds'", duration.months,
                     duration.days, duration.microseconds);
}

static bool clocks_change(const bound *self)
{
    return !ingot_word_in(self->zone, "UTC Etc/UTC");
}

static const char *convert(const bound *self, const char *sql, const char *type)
{
    return self->zone == NULL ? ingot_sql(self->scope, "CAST(%s AS %s)", sql, type)
                              : ingot_sql(self->scope, "(%s AT TIME ZONE %L)", sql, self->zone);
}

static const char *reading_of(const bound *self, const char *instant)
{
    return convert(self, instant, PROOF_LOCAL);
}

static const char *instant_of(const bound *self, const char *reading)
{
    return convert(self, reading, PROOF_ZONED);
}

static const char *move(const bound *self, const char *sql, bool later, const char *interval)
{
    return ingot_sql(self->scope, "(%s %s %s)", sql, later ? "+" : "-", interval);
}

static const char *elapse(const bound *self, const char *instant, bool later, const char *interval)
{
    const bound utc = {self->scope, self->upper, "UTC"};
    return instant_of(&utc, move(self, reading_of(&utc, instant), later, interval));
}

static const char *widen(const bound *self, value_type type, const char *sql, const char *interval)
{
    return type.family == INGOT_FAMILY_TIMESTAMP_TZ ? elapse(self, sql, self->upper, interval)
                                                    : move(self, sql, self->upper, interval);
}

/* The reading of an instant, by the offset that the zone has a REACH before or after it. */
static const char *reading_near(const bound *self, const char *instant, bool after)
{
    return move(self, reading_of(self, elapse(self, instant, after, REACH)), !after, REACH);
}

static const char *instant_near(const bound *self, const char *reading, bool after)
{
    return elapse(self, instant_of(self, move(self, reading, after, REACH)), !after, REACH);
}

/* From a bound on instants to one on the readings that they are made from, by whichever offset. */
static const char *undo_any_instant(const bound *self, const char *instant)
{
    const char *plain = reading_of(self, instant);
    if (!clocks_change(self)) {
        return plain;
    }
    if (strlen(instant) > LONG_SQL) {
        return move(self, plain, self->upper, REACH);
    }
    return ingot_sql(self->scope, "%s(%s, %s, %s)", self->upper ? "GREATEST" : "LEAST", plain,
                     reading_near(self, instant, false), reading_near(self, instant, true));
}

/* A reading that is repeated or skipped only ever gets a later instant than its place suggests. */
static const char *undo_instant(const bound *self, const char *instant)
{
    return self->upper ? reading_of(self, instant) : undo_any_instant(self, instant);
}

/* From a bound on readings to one on the instants that give them. */
static const char *undo_reading(const bound *self, const char *reading)
{
    const char *plain = instant_of(self, reading);
    if (self->upper || !clocks_change(self)) {
        return plain;
    }
    if (strlen(reading) > LONG_SQL) {
        return elapse(self, plain, false, REACH);
    }
    const char *earlier = instant_near(self, reading, false);
    return ingot_sql(self->scope, "(CASE %s WHEN %s THEN %s WHEN %s THEN %s ELSE %s END)", reading,
                     reading_of(self, earlier), earlier, reading_of(self, plain), plain,
                     instant_near(self, reading, true));
}

/* The reading itself if a period starts there, or else the start of the next. */
static const char *round_up(const bound *self, int32_t grain, const char *reading)
{
    const char *name = ingot_grain_name(grain);
    const char *length =
        grain == INGOT_GRAIN_QUARTER ? "3 months" : ingot_format(self->scope, "1 %s", name);
    return ingot_sql(self->scope, "(DATE_TRUNC(%L, %s - " MOMENT ") + INTERVAL %L)", name, reading,
                     length);
}

static bool is_shorter_than_day(int32_t grain)
{
    return ingot_grain_length(grain) < ingot_grain_length(INGOT_GRAIN_DAY);
}

static const char *undo_zoned_floor(const bound *self, int32_t grain, const char *instant)
{
    return undo_reading(self, round_up(self, grain, undo_instant(self, instant)));
}

/* Within a day, some engines keep the value's own offset and others find one for the reading. */
static const char *undo_truncation(const bound *self, const path_step *step, const char *sql)
{
    if (step->from.family != INGOT_FAMILY_TIMESTAMP_TZ) {
        return round_up(self, step->grain, sql);
    }
    if (!clocks_change(self) || !is_shorter_than_day(step->grain)) {
        return undo_zoned_floor(self, step->grain, sql);
    }
    if (strlen(sql) > LONG_SQL) {
        return widen(self, step->from, sql, REACH);
    }
    const char *found = undo_zoned_floor(self, step->grain, sql);
    if (!self->upper) {
        return ingot_sql(self->scope, "LEAST(%s, %s)", sql, found);
    }
    const char *by_next_offset =
        undo_zoned_floor(self, step->grain, elapse(self, sql, true, REACH));
    return ingot_sql(self->scope, "GREATEST(%s, %s)", found,
                     elapse(self, by_next_offset, false, REACH));
}

/* The last days of a long month all move to the last of a short one, each at its own time. */
static const char *undo_months(const bound *self, const char *months, const char *reading)
{
    ingot_scope *scope = self->scope;
    if (!self->upper) {
        return ingot_sql(scope, "(DATE_TRUNC('day', %s) - %s)", reading, months);
    }
    const char *whole = move(self, round_up(self, INGOT_GRAIN_MONTH, reading), false, months);
    return strlen(reading) > LONG_SQL
               ? whole
               : ingot_sql(scope, "LEAST(%s, %s - %s + INTERVAL '4 days')", whole, reading, months);
}

static const char *undo_shift(const bound *self, const path_step *step, const char *sql)
{
    if (step->from.family == INGOT_FAMILY_INTEGER || step->from.family == INGOT_FAMILY_DATE) {
        return ingot_sql(self->scope, "(%s - (%D))", sql, step->count);
    }
    const ingot_duration shift = step->duration;
    const char *interval = interval_of(self->scope, shift);
    const bool zoned = step->from.family == INGOT_FAMILY_TIMESTAMP_TZ;
    if (zoned && shift.months == 0 && shift.days == 0) {
        return elapse(self, sql, false, interval);
    }
    const char *reading = zoned ? undo_any_instant(self, sql) : sql;
    reading = shift.months != 0 ? undo_months(self, interval, reading)
                                : move(self, reading, false, interval);
    return zoned ? undo_reading(self, reading) : reading;
}

static const char *reading_to_date(const bound *self, const char *reading)
{
    return ingot_sql(self->scope, "(CAST(%s - " MOMENT " AS DATE) + 1)", reading);
}

/* A cast or a change of zone. */
static const char *undo_conversion(const bound *self, const path_step *step, const char *sql)
{
    if (!steps_is_time(step->from)) {
        return sql;
    }
    if (steps_may_round(step->to)) {
        sql = widen(self, step->to, sql, "INTERVAL '1 second'");
    }
    if (step->from.family == step->to.family) {
        return sql;
    }
    const char *reading = step->to.family == INGOT_FAMILY_TIMESTAMP_TZ
                              ? undo_instant(self, sql)
                              : ingot_sql(self->scope, "CAST(%s AS " PROOF_LOCAL ")", sql);
    if (step->from.family == INGOT_FAMILY_DATE) {
        return reading_to_date(self, reading);
    }
    return step->from.family == INGOT_FAMILY_TIMESTAMP_TZ ? undo_reading(self, reading) : reading;
}

/* Whether step `at` casts to a date what the one before truncated to a day or more. */
static bool dates_zoned_floor(const path_steps *steps, size_t at)
{
    const path_step *step = steps->items[at];
    const path_step *before = at > 0 ? steps->items[at - 1] : NULL;
    return before != NULL && step->from.family == INGOT_FAMILY_TIMESTAMP_TZ &&
           step->to.family == INGOT_FAMILY_DATE && before->kind == STEP_TRUNCATE &&
           before->zone == NULL && !is_shorter_than_day(before->grain);
}

/* Undoes both in one, which is far shorter. A period whose first day the clocks skipped has the
 * date of its second. */
static const char *undo_dated_floor(const bound *self, int32_t grain, const char *date)
{
    const char *reading = ingot_sql(self->scope, "CAST(%s AS " PROOF_LOCAL ")", date);
    if (!self->upper && grain != INGOT_GRAIN_DAY && clocks_change(self)) {
        reading = move(self, reading, false, REACH);
    }
    return undo_reading(self, round_up(self, grain, reading));
}

static const char *undo_path(ingot_scope *scope, const cursor_path *path, bool upper,
                             const char *sql)
{
    const path_steps *steps = &path->steps;
    const value_type last = steps->items[steps->count - 1]->to;
    sql = ingot_sql(scope, "CAST(%s AS %s)", sql,
                    steps_is_time(last) ? steps_plain_type(last.family).name : WIDE_INTEGER);
    for (size_t i = steps->count; i-- > 0;) {
        const path_step *step = steps->items[i];
        const bound self = {scope, upper, step->zone != NULL ? step->zone : path->session_zone};
        if (dates_zoned_floor(steps, i)) {
            sql = undo_dated_floor(&self, steps->items[--i]->grain, sql);
        } else if (step->kind == STEP_TRUNCATE) {
            sql = undo_truncation(&self, step, sql);
        } else {
            sql = step->kind == STEP_SHIFT ? undo_shift(&self, step, sql)
                                           : undo_conversion(&self, step, sql);
        }
    }
    const value_type first = steps->items[0]->from;
    return steps_may_be_finer(first) ? widen(&(bound){scope, upper, NULL}, first, sql, MOMENT)
                                     : sql;
}

/* An index on an integer column cannot serve the wide type. A bound that does not fit a BIGINT on
 * its own side is left out, since the column may be wider. */
static const char *limit_integer(ingot_scope *scope, const char *name, bool upper, const char *wide)
{
    const char *inside = upper ? ingot_sql(scope, "(%s - 1)", wide) : wide;
    return ingot_sql(scope, "(%I %s CAST(GREATEST(LEAST(%s, %D), %D) AS BIGINT) OR %s %s %D)", name,
                     upper ? "<=" : ">=", inside, INT64_MAX, -INT64_MAX, inside, upper ? ">" : "<",
                     upper ? INT64_MAX : -INT64_MAX);
}

static const char *limit(ingot_scope *scope, const mention *proved, bool upper, const char *sql)
{
    const char *name = proved->column->name;
    if (sql == NULL) {
        return ingot_sql(scope, "%I IS NOT NULL", name);
    }
    if (!proof_is_direct(proved)) {
        sql = undo_path(scope, proved->path, upper, sql);
        if (proved->column->family == INGOT_FAMILY_INTEGER) {
            return limit_integer(scope, name, upper, sql);
        }
    }
    return ingot_sql(scope, "%I %s %s", name, upper ? "<" : ">=", sql);
}

const char *proof_filter(ingot_scope *scope, const mention *proved, const char *start,
                         const char *end)
{
    return ingot_sql(scope, "%s AND %s", limit(scope, proved, false, start),
                     limit(scope, proved, true, end));
}

static const char *apply(ingot_scope *scope, const path_step *step, const char *sql)
{
    const char *unit = ingot_grain_name(step->grain);
    switch (step->kind) {
    case STEP_CAST:
        return ingot_sql(scope, "CAST(%s AS %s)", sql, step->to.name);
    case STEP_ZONE:
        return ingot_sql(scope, "(%s AT TIME ZONE %L)", sql, step->zone);
    case STEP_TRUNCATE:
        return step->zone == NULL
                   ? ingot_sql(scope, "DATE_TRUNC(%L, %s)", unit, sql)
                   : ingot_sql(scope, "DATE_TRUNC(%L, %s, %L)", unit, sql, step->zone);
    case STEP_SHIFT:
        break;
    }
    if (step->from.family == INGOT_FAMILY_INTEGER) {
        return ingot_sql(scope, "(CAST(%s AS " WIDE_INTEGER ") + (%D))", sql, step->count);
    }
    return step->from.family == INGOT_FAMILY_DATE
               ? ingot_sql(scope, "(%s + (%D))", sql, step->count)
               : ingot_sql(scope, "(%s + %s)", sql, interval_of(scope, step->duration));
}

const char *proof_cursor_of(ingot_scope *scope, const mention *proved, const char *value)
{
    for (size_t i = 0; i < proved->path->steps.count; i++) {
        value = apply(scope, proved->path->steps.items[i],
                      i == 0 ? ingot_sql(scope, "(%s)", value) : value);
    }
    return value;
}

int32_t proof_grain_of(const mention *proved, int32_t grain)
{
    const cursor_path *path = proved->path;
    for (size_t i = 0; i < path->steps.count; i++) {
        grain = steps_grain_after(path->steps.items[i], grain, path->session_zone);
    }
    return grain;
}

bool proof_is_direct(const mention *proved)
{
    return proved->path->steps.count == 0;
}
