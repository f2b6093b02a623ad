/* Years, dates and counts do name columns, as in `region,2023,2024`. But then they are unlike the
 * values beneath them, or they follow one another. */
#include "seed/csv/heading.h"

#include "seed/csv/dialect.h"
#include "seed/spelling.h"

enum { FIRST_YEAR = 1800, LAST_YEAR = 2100, LONGEST_COUNT = 4 };

typedef enum value_kind { WORDS, NUMBER, YEAR, MOMENT, CLOCK, TRUTH, ADDRESS } value_kind;

/* A small whole number, or -1. */
static int count_of(csv_field field)
{
    int count = field.length > 0 && field.length <= LONGEST_COUNT ? 0 : -1;
    for (size_t i = 0; i < field.length && count >= 0; i++) {
        const char byte = field.text[i];
        count = byte >= '0' && byte <= '9' ? 10 * count + byte - '0' : -1;
    }
    return count;
}

static bool is_address(csv_field field)
{
    const char *at = field.length > 1 ? memchr(field.text + 1, '@', field.length - 1) : NULL;
    return at != NULL && memchr(field.text, ' ', field.length) == NULL &&
           memchr(at, '.', (size_t)(field.text + field.length - at)) != NULL;
}

static value_kind kind_of(csv_field field)
{
    numeral number;
    if (field.length == 0) {
        return WORDS;
    }
    if (numeral_read(field, '.', &number) || numeral_read(field, ',', &number)) {
        return count_of(field) >= FIRST_YEAR && count_of(field) <= LAST_YEAR ? YEAR : NUMBER;
    }
    if (dialect_is_data(field) || moment_is_slashed(field)) {
        return MOMENT;
    }
    if (csv_field_is(field, "true") || csv_field_is(field, "false")) {
        return TRUTH;
    }
    return moment_is_time(field) ? CLOCK : is_address(field) ? ADDRESS : WORDS;
}

static csv_field name_at(const ingot_names *names, size_t index)
{
    const char *name = index < names->count ? names->items[index] : "";
    return (csv_field){name, strlen(name)};
}

/* Whether all the numbers count up by one, and come after a name. */
static bool counts_up(const ingot_names *names)
{
    size_t counted = 0;
    for (size_t i = 0; i < names->count; i++) {
        const value_kind kind = kind_of(name_at(names, i));
        const bool follows = i > 0 && (counted == 0 || count_of(name_at(names, i)) ==
                                                           count_of(name_at(names, i - 1)) + 1);
        if (kind != WORDS && (count_of(name_at(names, i)) < 0 || !follows)) {
            return false;
        }
        counted += kind != WORDS;
    }
    return counted > 1;
}

bool heading_is_data(const ingot_names *names, const csv_row *below)
{
    bool alike = false;
    for (size_t i = 0; i < names->count && i < below->fields.count; i++) {
        const value_kind upper = kind_of(name_at(names, i));
        const value_kind lower = kind_of(csv_field_trim(below->fields.items[i]));
        alike |= upper != WORDS && (upper == lower || (upper == NUMBER && lower == YEAR));
    }
    return alike && !counts_up(names);
}
