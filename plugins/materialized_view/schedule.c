#include "schedule.h"

#include <ctype.h>
#include <strings.h>
#include <time.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, LARGEST_NUMBER = 1000000 };
/* The longest gap of a line that does fire is 40 years: 29 February on a given weekday. */
enum { LONGEST_GAP_DAYS = 41 * 366 };
#define EVERY_HOUR ((UINT64_C(1) << 24) - 1)

typedef struct cron_field {
    const char *name;
    int64_t least;
    int64_t most;
    const char *words; /* of three letters each, for `least` and on; may be NULL */
} cron_field;

static const char day_names[] = "sunmontuewedthufrisat";
static const cron_field fields[] = {
    {"minute", 0, 59, NULL},
    {"hour", 0, 23, NULL},
    {"day of the month", 1, 31, NULL},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", 0, 7, day_names},
};
static const cron_field quartz_weekday = {"day of the week", 1, 7, day_names};

static bool read_number(const char **text, int64_t *number)
{
    const char *start = *text;
    for (*number = 0; isdigit((unsigned char)**text) && *number <= LARGEST_NUMBER; (*text)++) {
        *number = *number * 10 + (**text - '0');
    }
    return *text > start && *number <= LARGEST_NUMBER;
}

static bool read_value(const char **text, const cron_field *kind, int64_t *value)
{
    for (int64_t i = 0; kind->words != NULL && kind->words[i * 3] != '\0'; i++) {
        if (strncasecmp(*text, kind->words + i * 3, 3) == 0) {
            *text += 3;
            *value = kind->least + i;
            return true;
        }
    }
    return read_number(text, value) && *value >= kind->least && *value <= kind->most;
}

/* One of `*`, `a` and `a-b`, with or without a `/step`. */
static bool read_range(const char **text, const cron_field *kind, uint64_t *bits)
{
    int64_t first = kind->least;
    int64_t last = kind->most;
    int64_t step = 1;
    if (**text == '*' || **text == '?') {
        (*text)++;
    } else if (!read_value(text, kind, &first)) {
        return false;
    } else if (**text == '-') {
        (*text)++;
        if (!read_value(text, kind, &last)) {
            return false;
        }
        last = kind == &fields[4] && last == 0 && first > 0 ? 7 : last; /* as in FRI-SUN */
    } else if (**text != '/') {
        last = first;
    }
    if (**text == '/') {
        (*text)++;
        if (!read_number(text, &step) || step == 0 || step > kind->most + 1) {
            return false;
        }
    }
    for (int64_t value = first; value <= last; value += step) {
        *bits |= UINT64_C(1) << value;
    }
    return first <= last;
}

static ingot_status read_field(ingot_scope *scope, const char *word, const cron_field *kind,
                               uint64_t *bits)
{
    for (const char *text = word; read_range(&text, kind, bits); text++) {
        if (*text == '\0') {
            return INGOT_OK;
        }
        if (*text != ',') {
            break;
        }
    }
    return ingot_fail(scope, "invalid_schedule", "\"%s\" is no %s, which runs from %d to %d", word,
                      kind->name, (int)kind->least, (int)kind->most);
}

static ingot_names split_words(ingot_scope *scope, const char *text)
{
    static const char space[] = " \t\r\n";
    ingot_names words = {0};
    for (text += strspn(text, space); *text != '\0'; text += strspn(text, space)) {
        const size_t length = strcspn(text, space);
        INGOT_PUSH(scope, words, ingot_copy_bytes(scope, text, length));
        text += length;
    }
    return words;
}

static bool has(uint64_t bits, int64_t value)
{
    return ((bits >> value) & 1) != 0;
}

static bool fires_on(const schedule *self, int64_t day)
{
    const time_t time = day * DAY;
    struct tm date;
    gmtime_r(&time, &date);
    const bool of_month = has(self->days, date.tm_mday);
    const bool of_week = has(self->weekdays, date.tm_wday);
    return has(self->months, date.tm_mon + 1) &&
           (self->either_day ? of_month || of_week : of_month && of_week);
}

/* The first minute after `time` that fires, on the same clock; -1 if there is none. */
static int64_t next_time(const schedule *self, int64_t time)
{
    for (int64_t day = time / DAY; day <= time / DAY + LONGEST_GAP_DAYS; day++) {
        for (int64_t at = fires_on(self, day) ? 0 : DAY; at < DAY; at += MINUTE) {
            if (day * DAY + at > time && has(self->hours, at / HOUR) &&
                has(self->minutes, at % HOUR / MINUTE)) {
                return day * DAY + at;
            }
        }
    }
    return -1;
}

/* CRON '...' also takes Quartz's six fields, which start with seconds and count Sunday as 1. */
static ingot_status parse_cron(ingot_scope *scope, const char *line, bool may_be_quartz,
                               schedule *parsed)
{
    const ingot_names words = split_words(scope, line);
    const bool quartz = may_be_quartz && words.count == 6 && ingot_equal(words.items[0], "0");
    if (words.count != INGOT_COUNT(fields) && !quartz) {
        return ingot_fail(scope, "invalid_schedule", "a cron line has 5 fields, not %zu",
                          words.count);
    }
    const char **word = words.items + quartz;
    INGOT_TRY(read_field(scope, word[0], &fields[0], &parsed->minutes));
    INGOT_TRY(read_field(scope, word[1], &fields[1], &parsed->hours));
    INGOT_TRY(read_field(scope, word[2], &fields[2], &parsed->days));
    INGOT_TRY(read_field(scope, word[3], &fields[3], &parsed->months));
    INGOT_TRY(read_field(scope, word[4], quartz ? &quartz_weekday : &fields[4], &parsed->weekdays));
    parsed->weekdays = quartz ? parsed->weekdays >> 1 : parsed->weekdays | parsed->weekdays >> 7;
    parsed->either_day = strchr("*?", word[2][0]) == NULL && strchr("*?", word[4][0]) == NULL;
    return next_time(parsed, 0) >= 0 ? INGOT_OK
                                     : ingot_fail(scope, "invalid_schedule", "no such day exists");
}

static ingot_status parse_interval(ingot_scope *scope, const ingot_names *words, schedule *parsed)
{
    static const struct {
        const char *one;
        const char *many;
        int64_t seconds;
    } units[] = {{"minute", "minutes", MINUTE}, {"hour", "hours", HOUR}, {"day", "days", DAY}};
    const char *digits = words->count == 3 ? words->items[1] : "";
    int64_t count = 0;
    const bool counted = read_number(&digits, &count) && *digits == '\0' && count > 0;
    for (size_t i = 0; counted && i < INGOT_COUNT(units); i++) {
        if (strcasecmp(words->items[2], units[i].one) == 0 ||
            strcasecmp(words->items[2], units[i].many) == 0) {
            parsed->interval = count * units[i].seconds;
            return INGOT_OK;
        }
    }
    return ingot_fail(scope, "invalid_schedule",
                      "EVERY takes a whole number above 0, then MINUTES, HOURS or DAYS");
}

static ingot_status parse(ingot_scope *scope, const char *text, schedule *parsed)
{
    static const char *const nicknames[][2] = {{"@hourly", "0 * * * *"},
                                               {"@daily", "0 0 * * *"},
                                               {"@weekly", "0 0 * * 0"},
                                               {"@monthly", "0 0 1 * *"}};
    const ingot_names words = split_words(scope, text);
    const char *line = ingot_join(scope, &words, " ");
    for (size_t i = 0; i < INGOT_COUNT(nicknames); i++) {
        if (strcasecmp(line, nicknames[i][0]) == 0) {
            return parse_cron(scope, nicknames[i][1], false, parsed);
        }
    }
    if (line[0] == '@') {
        return ingot_fail(scope, "invalid_schedule", "it is no known nickname");
    }
    if (words.count > 0 && strcasecmp(words.items[0], "every") == 0) {
        return parse_interval(scope, &words, parsed);
    }
    if (strncasecmp(line, "cron", 4) != 0) {
        return parse_cron(scope, line, false, parsed);
    }
    const char *quoted = line + 4 + (line[4] == ' ');
    const size_t length = strlen(quoted);
    if (length < 2 || strchr("'\"", quoted[0]) == NULL || quoted[length - 1] != quoted[0]) {
        return ingot_fail(scope, "invalid_schedule", "CRON takes one line in quotes");
    }
    return parse_cron(scope, ingot_copy_bytes(scope, quoted + 1, length - 2), true, parsed);
}

ingot_status schedule_parse(ingot_scope *scope, const char *text, ingot_place place,
                            schedule *parsed)
{
    *parsed = (schedule){0};
    if (parse(scope, text, parsed) == INGOT_OK) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, place, "invalid_schedule", "invalid refresh_schedule \"%s\": %s", text,
                  scope->error->message);
    return ingot_hint(scope, "write five-field cron such as \"0 6 * * *\", @hourly, @daily, "
                             "@weekly, CRON '...' or EVERY 15 MINUTES");
}

/*
 * Cron follows the wall clock, so a time that the clocks skip fires right after, and one that they
 * repeat fires once. A line for every hour goes on firing through the repeated hour.
 */
int64_t schedule_wait(const schedule *self, moment last, moment now)
{
    if (self->interval > 0) {
        return last.time + self->interval - now.time;
    }
    const int64_t offset = self->hours == EVERY_HOUR ? last.offset : now.offset;
    return next_time(self, last.time + last.offset) - (now.time + offset);
}
