#include "services/cursor/proof/literals.h"

#include <ingot/syntax.h>
#include <stdlib.h>

#include "base/text.h"

/* With at most this many of each unit, no sum overflows. */
enum { MOST_UNITS = 1000000, MOST_WORDS = 12 };

static const struct {
    int32_t grain;
    const char *spellings;
    ingot_duration length;
} units[] = {
    {INGOT_GRAIN_SECOND, "second seconds sec secs s", {.microseconds = 1000000}},
    {INGOT_GRAIN_MINUTE, "minute minutes min mins m", {.microseconds = 60000000}},
    {INGOT_GRAIN_HOUR, "hour hours hr hrs h", {.microseconds = 3600000000}},
    {INGOT_GRAIN_DAY, "day days d", {.days = 1}},
    {INGOT_GRAIN_WEEK, "week weeks w", {.days = 7}},
    {INGOT_GRAIN_MONTH, "month months mon mons", {.months = 1}},
    {INGOT_GRAIN_QUARTER, "quarter quarters", {.months = 3}},
    {INGOT_GRAIN_YEAR, "year years yr yrs y", {.months = 12}},
};

static size_t find_unit(const char *word)
{
    size_t at = 0;
    while (at < INGOT_COUNT(units) && !ingot_word_in(word, units[at].spellings)) {
        at++;
    }
    return at;
}

int32_t literal_grain(const char *word)
{
    const size_t at = find_unit(word);
    return at < INGOT_COUNT(units) ? units[at].grain : INGOT_GRAIN_NONE;
}

bool literal_interval(ingot_scope *scope, const char *text, ingot_duration *duration)
{
    const ingot_names words = text_split(scope, text, ' ');
    *duration = (ingot_duration){0};
    if (words.count == 0 || words.count % 2 != 0 || words.count > MOST_WORDS) {
        return false;
    }
    for (size_t i = 0; i < words.count; i += 2) {
        char *end = NULL;
        const int64_t count = strtoll(words.items[i], &end, 10);
        const size_t at = find_unit(words.items[i + 1]);
        /* Whether a leading minus reaches the later parts depends on a setting. */
        const bool is_unclear = words.count > 2 && *words.items[i] == '-';
        if (*end != '\0' || at == INGOT_COUNT(units) || count < -MOST_UNITS || count > MOST_UNITS ||
            is_unclear) {
            return false;
        }
        duration->months += count * units[at].length.months;
        duration->days += count * units[at].length.days;
        duration->microseconds += count * units[at].length.microseconds;
    }
    return true;
}
