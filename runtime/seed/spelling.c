#include "seed/spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>

enum { LONGEST_UNIT = 4, LONGEST_EXPONENT = 4, FINEST_FRACTION = 6, FIRST_FULL_YEAR = 1000 };

enum { NARROW_DECIMAL = 18, WIDEST_DECIMAL = 38 };

typedef struct cursor {
    const char *at;
    const char *end;
} cursor;

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool take(cursor *self, char byte)
{
    const bool found = self->at < self->end && *self->at == byte;
    self->at += found;
    return found;
}

static int64_t take_digits(cursor *self)
{
    const char *start = self->at;
    while (self->at < self->end && is_digit(*self->at)) {
        self->at++;
    }
    return self->at - start;
}

/* A number of exactly `width` digits, or -1. */
static int take_fixed(cursor *self, int width)
{
    int value = 0;
    for (int i = 0; i < width; i++, self->at++) {
        if (self->at == self->end || !is_digit(*self->at)) {
            return -1;
        }
        value = value * 10 + (*self->at - '0');
    }
    return value;
}

static bool take_within(cursor *self, int least, int most)
{
    const int value = take_fixed(self, 2);
    return value >= least && value <= most;
}

static bool take_text(cursor *self, const char *text)
{
    const size_t length = strlen(text);
    const bool found =
        (size_t)(self->end - self->at) >= length && memcmp(self->at, text, length) == 0;
    self->at += found ? length : 0;
    return found;
}

static bool take_minus(cursor *self)
{
    return take(self, '-') || take_text(self, "\u2212");
}

static bool take_group_mark(cursor *self, char mark)
{
    return take(self, mark == '.' ? ',' : '.') || take(self, ' ') || take_text(self, "\u00A0") ||
           take_text(self, "\u202F");
}

static bool take_exponent(cursor *self, numeral *read)
{
    const bool negative = take(self, '-');
    const bool has_sign = negative || take(self, '+');
    cursor digits = *self;
    const int64_t width = take_digits(self);
    if (width == 0 || width > LONGEST_EXPONENT) {
        return false;
    }
    const int exponent = take_fixed(&digits, (int)width) * (negative ? -1 : 1);
    read->whole_digits = read->whole_digits + exponent > 0 ? read->whole_digits + exponent : 0;
    read->scale = read->scale > exponent ? read->scale - exponent : 0;
    read->has_exponent = true;
    read->like_code |= !has_sign && !read->has_mark;
    return true;
}

bool numeral_read(csv_field field, char mark, numeral *read)
{
    cursor text = {field.text, field.text + field.length};
    const bool negative = take_minus(&text);
    *read = (numeral){.like_code = !negative && take(&text, '+')};

    const bool starts_with_zero = text.at < text.end && *text.at == '0';
    read->whole_digits = take_digits(&text);
    const bool may_group = !starts_with_zero && read->whole_digits > 0 && read->whole_digits <= 3;
    while (may_group && text.at < text.end && take_group_mark(&text, mark)) {
        read->group_mark = (char)((unsigned char)text.at[-1] < 0x80 ? text.at[-1] : 0);
        if (take_digits(&text) != 3) {
            return false;
        }
        read->whole_digits += 3;
        read->grouped = true;
    }
    read->has_mark = take(&text, mark);
    for (; read->has_mark && text.at < text.end && is_digit(*text.at); text.at++) {
        read->scale++;
        read->has_fraction |= *text.at != '0';
    }
    if (read->whole_digits + read->scale == 0) {
        return false;
    }
    read->like_code |= (read->has_mark && read->scale == 0) ||
                       (starts_with_zero && read->whole_digits > 1) ||
                       (starts_with_zero && negative && !read->has_mark);
    if ((take(&text, 'e') || take(&text, 'E')) && !take_exponent(&text, read)) {
        return false;
    }
    read->integral = !read->has_mark && !read->has_exponent;
    return text.at == text.end;
}

void numeral_spell(csv_field field, char mark, bool whole, ingot_buffer *out)
{
    cursor text = {field.text, field.text + field.length};
    while (text.at < text.end) {
        const char *start = text.at;
        if (take(&text, mark)) {
            if (whole) {
                ingot_append(out, start > field.text && is_digit(start[-1]) ? "" : "0");
                return;
            }
            ingot_append(out, ".");
        } else if (take_minus(&text)) {
            ingot_append(out, "-");
        } else if (!take_group_mark(&text, mark)) {
            text.at++;
            take_digits(&text);
            ingot_append_bytes(out, start, (size_t)(text.at - start));
        }
    }
}

/* Decimals take one of two precisions, so that a new row seldom changes the type. */
const char *numeral_decimal_type(ingot_scope *scope, int64_t whole_digits, int64_t scale)
{
    const int64_t digits = whole_digits + scale;
    if (digits > WIDEST_DECIMAL) {
        return NULL;
    }
    return ingot_format(scope, "DECIMAL(%d,%d)",
                        digits > NARROW_DECIMAL ? WIDEST_DECIMAL : NARROW_DECIMAL, (int)scale);
}

static bool take_date(cursor *self)
{
    static const int days_in[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const int year = take_fixed(self, 4);
    const int month = year > 0 && take(self, '-') ? take_fixed(self, 2) : -1;
    if (month < 1 || month > 12) {
        return false;
    }
    const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return take(self, '-') && take_within(self, 1, days_in[month - 1] + (month == 2 && is_leap));
}

/* Engines disagree on a time without seconds, so they are required before a zone. */
static bool take_time(cursor *self)
{
    if (!take_within(self, 0, 23) || !take(self, ':') || !take_within(self, 0, 59)) {
        return false;
    }
    if (self->at == self->end) {
        return true;
    }
    if (!take(self, ':') || !take_within(self, 0, 59)) {
        return false;
    }
    const int64_t digits = take(self, '.') ? take_digits(self) : 1;
    return digits > 0 && digits <= FINEST_FRACTION;
}

static bool take_zone(cursor *self)
{
    if (take(self, 'Z')) {
        return true;
    }
    if (!(take(self, '+') || take(self, '-')) || !take_within(self, 0, 15)) {
        return false;
    }
    return (!take(self, ':') && self->at == self->end) || take_within(self, 0, 59);
}

moment_kind moment_read(csv_field field)
{
    cursor text = {field.text, field.text + field.length};
    if (!take_date(&text)) {
        return MOMENT_NONE;
    }
    if (text.at == text.end) {
        return MOMENT_DATE;
    }
    if (!(take(&text, ' ') || take(&text, 'T')) || !take_time(&text)) {
        return MOMENT_NONE;
    }
    if (text.at == text.end) {
        return MOMENT_LOCAL;
    }
    return take_zone(&text) && text.at == text.end ? MOMENT_ZONED : MOMENT_NONE;
}

bool moment_has_offset(csv_field field)
{
    const char *const end = field.text + field.length;
    const char *at = memchr(field.text, ':', field.length);
    while (at != NULL && at < end && *at != '+' && *at != '-') {
        at++;
    }
    if (at == NULL || at == end) {
        return false;
    }
    do {
        at++;
    } while (at < end && (*at == '0' || *at == ':'));
    return at < end && is_digit(*at);
}

const char *moment_type(unsigned kinds)
{
    if (kinds & (1U << MOMENT_ZONED | 1U << MOMENT_NONE)) {
        return kinds == 1U << MOMENT_ZONED ? "TIMESTAMP WITH TIME ZONE" : NULL;
    }
    return kinds == 1U << MOMENT_DATE ? "DATE" : "TIMESTAMP";
}

moment_kind moment_convert(csv_field field, const char *format, ingot_buffer *iso)
{
    iso->length = 0;
    ingot_append_bytes(iso, field.text, field.length);
    /* The fields start with impossible values, to show which of them the format has set. */
    struct tm parts = {.tm_mday = 1, .tm_hour = -1, .tm_gmtoff = -1};
    const char *end = strptime(iso->text, format, &parts);
    if (end == NULL || *end != '\0' || parts.tm_year + 1900 < FIRST_FULL_YEAR) {
        return MOMENT_NONE;
    }
    iso->length = 0;
    ingot_append_format(iso, "%04d-%02d-%02d", parts.tm_year + 1900, parts.tm_mon + 1,
                        parts.tm_mday);
    if (parts.tm_hour >= 0) {
        ingot_append_format(iso, " %02d:%02d:%02d", parts.tm_hour, parts.tm_min, parts.tm_sec);
    }
    if (parts.tm_gmtoff != -1) {
        const long minutes = labs(parts.tm_gmtoff) / 60;
        ingot_append_format(iso, "%c%02ld:%02ld", parts.tm_gmtoff < 0 ? '-' : '+', minutes / 60,
                            minutes % 60);
    }
    return moment_read((csv_field){iso->text, iso->length});
}

bool moment_is_time(csv_field field)
{
    cursor text = {field.text, field.text + field.length};
    return field.length >= strlen("09:30:00") && take_time(&text) && text.at == text.end;
}

bool moment_is_slashed(csv_field field)
{
    return field.length >= strlen("2024/01/31") && is_digit(field.text[0]) &&
           field.text[4] == '/' && field.text[7] == '/';
}

moment_kind moment_convert_slashed(csv_field field, ingot_buffer *iso)
{
    if (!moment_is_slashed(field)) {
        return MOMENT_NONE;
    }
    iso->length = 0;
    ingot_append_bytes(iso, field.text, field.length);
    iso->text[4] = iso->text[7] = '-';
    return moment_read((csv_field){iso->text, iso->length});
}

bool moment_needs_format(csv_field field)
{
    cursor text = {field.text, field.text + field.length};
    const int64_t first = take_digits(&text);
    return first > 0 && first <= 2 &&
           (take(&text, '/') || take(&text, '.') || take(&text, '-') || take(&text, ' ')) &&
           take_digits(&text) > 0;
}

/* U+FF10 to U+FF19, as East Asian keyboards type them. */
static bool is_wide_digit(const char *at)
{
    return memcmp(at, "\uFF10", 3) >= 0 && memcmp(at, "\uFF19", 3) <= 0;
}

bool numeral_resembles(csv_field field)
{
    cursor text = {field.text, field.text + field.length};
    if (field.length >= 3 && is_wide_digit(text.end - 3) &&
        (is_wide_digit(text.at) || take_text(&text, "\uFF0D") || take_minus(&text))) {
        return true;
    }
    while (text.at < text.end && text.at < field.text + LONGEST_UNIT &&
           (strchr("($- ", *text.at) != NULL || (unsigned char)*text.at >= 0x80)) {
        text.at++;
    }
    const char *last = text.end;
    while (last > text.at && !is_digit(last[-1])) {
        last--;
    }
    /* Letters that touch the digits make a code, such as 12B. */
    if (text.end - last > LONGEST_UNIT || (last < text.end && isalpha((unsigned char)*last))) {
        return false;
    }
    const csv_field digits = {text.at, (size_t)(last - text.at)};
    numeral read;
    return (numeral_read(digits, '.', &read) || numeral_read(digits, ',', &read)) &&
           !read.like_code;
}

bool moment_resembles(csv_field field, ingot_buffer *scratch)
{
    static const char *const formats[] = {"%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y",
                                          "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y",
                                          "%d-%b-%Y", "%b %d, %Y"};
    scratch->length = 0;
    ingot_append_bytes(scratch, field.text, field.length);
    for (size_t i = 0; i < INGOT_COUNT(formats); i++) {
        struct tm parts = {0};
        const char *end = strptime(scratch->text, formats[i], &parts);
        const bool has_year = parts.tm_year + 1900 >= FIRST_FULL_YEAR || strchr(formats[i], '/');
        if (end != NULL && has_year && strchr(" T", *end) != NULL) {
            return true;
        }
    }
    return false;
}
