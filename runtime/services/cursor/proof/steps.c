#include "services/cursor/proof/steps.h"

#include <ingot/syntax.h>

#include "services/calendar.h"

value_type steps_plain_type(int32_t family)
{
    return (value_type){family, family == INGOT_FAMILY_DATE        ? "DATE"
                                : family == INGOT_FAMILY_TIMESTAMP ? PROOF_LOCAL
                                                                   : PROOF_ZONED};
}

bool steps_is_time(value_type type)
{
    return calendar_holds(&(ingot_column){.family = type.family});
}

/* The standard spells a timestamp with one word, which a precision or a zone may follow. */
bool steps_may_be_finer(value_type type)
{
    const ingot_token word = {.start = type.name, .length = strcspn(type.name, " (")};
    return steps_is_time(type) && !ingot_token_in(word, "date timestamp timestamptz");
}

bool steps_may_round(value_type type)
{
    return steps_may_be_finer(type) || (steps_is_time(type) && strchr(type.name, '(') != NULL);
}

/* Whether each period of `outer` is made of whole periods of `inner`. */
static bool nests(int32_t inner, int32_t outer)
{
    return inner == outer || (inner != INGOT_GRAIN_NONE && inner != INGOT_GRAIN_WEEK &&
                              ingot_grain_length(inner) < ingot_grain_length(outer));
}

int32_t steps_common_grain(int32_t one, int32_t other)
{
    if (one == INGOT_GRAIN_NONE || other == INGOT_GRAIN_NONE) {
        return INGOT_GRAIN_NONE;
    }
    if (nests(one, other)) {
        return one;
    }
    return nests(other, one) ? other : INGOT_GRAIN_DAY;
}

/* The grain to whose start the step moves a value, or NONE. */
static int32_t period_of(const path_step *step)
{
    if (step->kind == STEP_CAST && step->to.family == INGOT_FAMILY_DATE) {
        return INGOT_GRAIN_DAY;
    }
    return step->kind == STEP_TRUNCATE ? step->grain : INGOT_GRAIN_NONE;
}

static int32_t grain_after_shift(const path_step *step, int32_t grain)
{
    const ingot_duration shift = step->duration;
    if (shift.microseconds != 0) {
        /* A shift by hours leaves periods that no grain describes, unless they are as short. */
        const int64_t length = ingot_grain_length(grain) * 1000000;
        const bool kept = grain != INGOT_GRAIN_NONE && nests(grain, INGOT_GRAIN_HOUR) &&
                          shift.microseconds % length == 0;
        return kept ? grain : INGOT_GRAIN_NONE;
    }
    if (shift.months != 0) {
        return steps_common_grain(grain, shift.months % 12 == 0  ? INGOT_GRAIN_YEAR
                                         : shift.months % 3 == 0 ? INGOT_GRAIN_QUARTER
                                                                 : INGOT_GRAIN_MONTH);
    }
    return steps_common_grain(grain, (shift.days + step->count) % 7 == 0 ? INGOT_GRAIN_WEEK
                                                                         : INGOT_GRAIN_DAY);
}

int32_t steps_grain_after(const path_step *step, int32_t grain, const char *session_zone)
{
    if (step->kind == STEP_SHIFT) {
        return grain_after_shift(step, grain);
    }
    if (step->zone != NULL && !ingot_equal(step->zone, session_zone)) {
        return INGOT_GRAIN_NONE;
    }
    const int32_t period = period_of(step);
    return period == INGOT_GRAIN_NONE || nests(period, grain) ? grain : period;
}

static bool same_step(const path_step *one, const path_step *other)
{
    return one->kind == other->kind && one->to.family == other->to.family &&
           strcasecmp(one->to.name, other->to.name) == 0 && one->grain == other->grain &&
           ingot_equal(one->zone, other->zone) && one->count == other->count &&
           memcmp(&one->duration, &other->duration, sizeof one->duration) == 0;
}

/* Whether the key's steps from `first` on never move a value out of its period under `floor`. An
 * hour may span two days where the clocks change, so it says nothing of a value with a zone. */
static bool stays_in_period(const path_steps *key, size_t first, const path_step *floor)
{
    for (size_t i = first; i < key->count; i++) {
        const path_step *step = key->items[i];
        const int32_t period = period_of(step);
        if (!nests(period, period_of(floor)) || !ingot_equal(step->zone, floor->zone) ||
            (step->from.family == INGOT_FAMILY_TIMESTAMP_TZ && !nests(INGOT_GRAIN_DAY, period))) {
            return false;
        }
    }
    return period_of(floor) != INGOT_GRAIN_NONE;
}

bool steps_determine(const path_steps *key, const path_steps *cursor)
{
    for (size_t i = 0; i < key->count; i++) {
        if (i == cursor->count) {
            return false;
        }
        if (stays_in_period(key, i, cursor->items[i])) {
            return true;
        }
        if (!same_step(key->items[i], cursor->items[i])) {
            return false;
        }
    }
    return true;
}
