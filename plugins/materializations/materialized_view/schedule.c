#include "schedule.h"

#include <ctype.h>
#include <strings.h>
#include <time.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, LARGEST_NUMBER = 1000000 };
enum { SUNDAY = 0, MONDAY = 1, FRIDAY = 5, SATURDAY = 6, WEEK = 7, MOST_WEEKS = 5 };
enum { CRON_FIELDS = 5, QUARTZ_FIELDS = 6, TM_FIRST_YEAR = 1900 };

typedef struct cron_field {
    const char *name;
    int64_t least;
    int64_t most;
    const char *words; /* of three letters each, for `least` and on; may be NULL */
} cron_field;

static const char day_names[] = "sunmontuewedthufrisat";
static const cron_field minute_field = {"minute", 0, 59, NULL};
static const cron_field hour_field = {"hour", 0, 23, NULL};
static const cron_field day_field = {"day of the month", 1, 31, NULL};
static const cron_field month_field = {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"};
static const cron_field weekday_field = {"day of the week", 0, 7, day_names};
static const cron_field quartz_weekday_field = {"day of the week", 1, 7, day_names};
static const cron_field year_field = {"year", SCHEDULE_FIRST_YEAR, SCHEDULE_LAST_YEAR, NULL};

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

/* One of `*`, `a` and `a-b`, with or without a `/step`. A range that `wraps` may run past the
 * field's end, as SAT-SUN and 22-2 do. */
static bool read_range(const char **text, const cron_field *kind, bool wraps, cron_values *values)
{
    const int64_t count = kind->most - kind->least + 1;
    int64_t first = kind->least;
    int64_t last = kind->most;
    int64_t step = 1;
    if (**text == '*' || **text == '?') {
        (*text)++;
    } else if (**text != '/' && !read_value(text, kind, &first)) {
        return false;
    } else if (**text == '-') {
        (*text)++;
        if (!read_value(text, kind, &last)) {
            return false;
        }
        last = kind == &weekday_field && last == SUNDAY && first > 0 ? WEEK : last; /* FRI-SUN */
        last += wraps && last < first ? count : 0;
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
        values->has[(value - kind->least) % count] = true;
    }
    return first <= last;
}

static ingot_status read_field(ingot_scope *scope, const char *word, const cron_field *kind,
                               bool wraps, cron_values *values)
{
    for (const char *text = word; read_range(&text, kind, wraps, values); text++) {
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

static bool take_letter(const char **text, char letter)
{
    const bool found = toupper((unsigned char)**text) == letter;
    *text += found;
    return found;
}

/* Quartz also has L for the last day, L-3 for three days before it, and W after those or a day. */
static ingot_status read_quartz_days(ingot_scope *scope, const char *word, schedule *parsed)
{
    const char *text = word;
    int64_t number = 0;
    const bool counts_back = take_letter(&text, 'L');
    const bool has_day = counts_back ? !take_letter(&text, '-') ||
                                           (read_number(&text, &number) && number < day_field.most)
                                     : read_value(&text, &day_field, &number);
    const bool nearest_workday = take_letter(&text, 'W');
    if (!has_day || *text != '\0') {
        return read_field(scope, word, &day_field, true, &parsed->days);
    }
    parsed->counts_back = counts_back;
    parsed->nearest_workday = nearest_workday;
    parsed->days.has[counts_back ? number : number - 1] = true;
    return INGOT_OK;
}

/* Quartz also has FRI#3 for the third Friday, FRIL for the last, and L alone for Saturday. */
static ingot_status read_quartz_weekdays(ingot_scope *scope, const char *word, schedule *parsed)
{
    const cron_field *kind = &quartz_weekday_field;
    const char *text = strcasecmp(word, "L") == 0 ? "SAT" : word;
    int64_t weekday = 0;
    int64_t week = 0;
    bool is_one_day = read_value(&text, kind, &weekday);
    if (take_letter(&text, '#')) {
        is_one_day &= read_number(&text, &week) && week >= 1 && week <= MOST_WEEKS;
    } else if (take_letter(&text, 'L')) {
        week = -1;
    }
    if (!is_one_day || *text != '\0') {
        return read_field(scope, word, kind, true, &parsed->weekdays);
    }
    parsed->week = week;
    parsed->weekdays.has[weekday - kind->least] = true;
    return INGOT_OK;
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

static int month_length(const struct tm *date)
{
    struct tm last = {.tm_year = date->tm_year, .tm_mon = date->tm_mon + 1, .tm_mday = 0};
    timegm(&last);
    return last.tm_mday;
}

static bool names_day(const schedule *self, int day, int length)
{
    return day >= 1 && day <= length && self->days.has[self->counts_back ? length - day : day - 1];
}

/* The workday that stands for a day of the weekend is always one of the same month. */
static bool fires_on_day(const schedule *self, const struct tm *date, int length)
{
    const int day = date->tm_mday;
    const bool is_named = names_day(self, day, length);
    if (!self->nearest_workday) {
        return is_named;
    }
    if (date->tm_wday == MONDAY) {
        return is_named || names_day(self, day - 1, length) ||
               (day - 2 == 1 && names_day(self, 1, length));
    }
    if (date->tm_wday == FRIDAY) {
        return is_named || names_day(self, day + 1, length) ||
               (day + 2 == length && names_day(self, length, length));
    }
    return is_named && date->tm_wday != SATURDAY && date->tm_wday != SUNDAY;
}

static bool fires_on(const schedule *self, const struct tm *date)
{
    if (!self->years.has[date->tm_year + TM_FIRST_YEAR - SCHEDULE_FIRST_YEAR] ||
        !self->months.has[date->tm_mon]) {
        return false;
    }
    const int length = month_length(date);
    const bool in_week = self->week < 0
                             ? date->tm_mday + WEEK > length
                             : self->week == 0 || self->week == (date->tm_mday - 1) / WEEK + 1;
    const bool of_week = in_week && self->weekdays.has[date->tm_wday];
    const bool of_month = fires_on_day(self, date, length);
    return self->either_day ? of_month || of_week : of_month && of_week;
}

/* The first time after `time` that fires, on the same clock; -1 if there is none. */
static int64_t next_time(const schedule *self, int64_t time)
{
    for (time_t midnight = time > 0 ? time - time % DAY : 0;; midnight += DAY) {
        struct tm date;
        if (gmtime_r(&midnight, &date) == NULL ||
            date.tm_year + TM_FIRST_YEAR > SCHEDULE_LAST_YEAR) {
            return -1;
        }
        for (int64_t at = fires_on(self, &date) ? self->second : DAY; at < DAY; at += MINUTE) {
            if (midnight + at > time && self->hours.has[at / HOUR] &&
                self->minutes.has[at % HOUR / MINUTE]) {
                return midnight + at;
            }
        }
    }
}

static ingot_status read_second(ingot_scope *scope, const char *word, schedule *parsed)
{
    const char *text = word;
    if (read_number(&text, &parsed->second) && parsed->second < MINUTE && *text == '\0') {
        return INGOT_OK;
    }
    return ingot_fail(scope, "invalid_schedule",
                      "the seconds must be one number from 0 to 59, not \"%s\"", word);
}

/* CRON '...' also takes Quartz's lines, which start with seconds, count Sunday as 1, and may end
 * with years. */
static ingot_status parse_cron(ingot_scope *scope, const char *line, bool may_be_quartz,
                               schedule *parsed)
{
    const ingot_names words = split_words(scope, line);
    const bool has_years = words.count == QUARTZ_FIELDS + 1;
    const bool quartz = may_be_quartz && (words.count == QUARTZ_FIELDS || has_years);
    if (words.count != CRON_FIELDS && !quartz) {
        return ingot_fail(scope, "invalid_schedule", "a cron line has 5 fields%s, not %zu",
                          may_be_quartz ? ", or Quartz's 6 or 7" : "", words.count);
    }
    const char **word = words.items + quartz;
    INGOT_TRY(read_field(scope, word[0], &minute_field, quartz, &parsed->minutes));
    INGOT_TRY(read_field(scope, word[1], &hour_field, quartz, &parsed->hours));
    INGOT_TRY(read_field(scope, word[3], &month_field, quartz, &parsed->months));
    INGOT_TRY(read_field(scope, has_years ? word[5] : "*", &year_field, false, &parsed->years));
    if (quartz) {
        INGOT_TRY(read_second(scope, words.items[0], parsed));
        INGOT_TRY(read_quartz_days(scope, word[2], parsed));
        INGOT_TRY(read_quartz_weekdays(scope, word[4], parsed));
    } else {
        INGOT_TRY(read_field(scope, word[2], &day_field, false, &parsed->days));
        INGOT_TRY(read_field(scope, word[4], &weekday_field, false, &parsed->weekdays));
        parsed->weekdays.has[SUNDAY] |= parsed->weekdays.has[WEEK];
    }
    parsed->either_day = strchr("*?", word[2][0]) == NULL && strchr("*?", word[4][0]) == NULL;
    return next_time(parsed, -1) >= 0 ? INGOT_OK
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
    const bool every_hour = memchr(self->hours.has, false, DAY / HOUR) == NULL;
    const int64_t next = next_time(self, last.time + last.offset);
    return next < 0 ? INT32_MAX : next - (now.time + (every_hour ? last.offset : now.offset));
}
