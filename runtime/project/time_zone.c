#include "project/time_zone.h"

#include <regex.h>
#include <stdlib.h>

enum { MOST_HOURS_EAST = 14, MOST_HOURS_WEST = 12 };

/* A word and a signed number, or a number alone. */
static const char any_offset[] = "^ *([a-z]+ *[+-] *|[+-] *)?[0-9][0-9:.]* *$";
static const char whole_hours[] = "^ *(utc|gmt|ut|z)? *([+-]?) *([0-9]{1,2})(:?00){0,2} *$";
enum { SIGN = 2, HOURS = 3, GROUP_COUNT = 4 };

static bool matches(const char *pattern, const char *text, regmatch_t *groups)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE) != 0) {
        return false;
    }
    const bool found = regexec(&compiled, text, GROUP_COUNT, groups, 0) == 0;
    regfree(&compiled);
    return found;
}

ingot_status time_zone_resolve(ingot_scope *scope, const char *written, ingot_place place,
                               const char **zone)
{
    regmatch_t groups[GROUP_COUNT];
    *zone = written;
    if (written == NULL || strpbrk(written, "0123456789") == NULL ||
        !matches(any_offset, written, groups)) {
        return INGOT_OK;
    }
    if (matches(whole_hours, written, groups)) {
        const bool west = written[groups[SIGN].rm_so] == '-';
        const regmatch_t digits = groups[HOURS];
        const long hours = strtol(
            ingot_copy_bytes(scope, written + digits.rm_so, (size_t)(digits.rm_eo - digits.rm_so)),
            NULL, 10);
        /* The Etc zones use the sign of POSIX, which is the opposite of the usual one. */
        *zone = hours == 0 ? "UTC" : ingot_format(scope, "Etc/GMT%c%ld", west ? '+' : '-', hours);
        if (hours <= (west ? MOST_HOURS_WEST : MOST_HOURS_EAST)) {
            return INGOT_OK;
        }
    }
    ingot_fail_at(scope, place, "invalid_option",
                  "time zone \"%s\" is not a whole number of hours from UTC, between -%d and +%d",
                  written, MOST_HOURS_WEST, MOST_HOURS_EAST);
    return ingot_hint(scope, "name a zone, such as \"Asia/Kolkata\", or write one like \"+02:00\"");
}
