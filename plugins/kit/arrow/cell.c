#include "arrow/cell.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { SECONDS_PER_DAY = 86400, NANOSECONDS = 1000000000 };

/* Integers and decimals */

static unsigned __int128 magnitude_of(const arrow_field *field, const struct ArrowArray *array,
                                      int64_t row, bool *negative)
{
    __int128 value = 0;
    if (field->width == 16) {
        memcpy(&value, arrow_fixed(field, array, row), sizeof value);
    } else if (field->is_unsigned) {
        value = (uint64_t)arrow_integer(field, array, row);
    } else {
        value = arrow_integer(field, array, row);
    }
    *negative = value < 0 && !field->is_unsigned;
    return *negative ? -(unsigned __int128)value : (unsigned __int128)value;
}

static void append_exact(ingot_buffer *buffer, const arrow_field *field,
                         const struct ArrowArray *array, int64_t row)
{
    char text[sizeof "-." + ARROW_MOST_DIGITS + 1];
    char *start = text + sizeof text;
    bool negative = false;
    unsigned __int128 rest = magnitude_of(field, array, row, &negative);

    for (int32_t written = 0; rest > 0 || written <= field->scale; written++) {
        /* Division in 128 bits is a slow call, and few values need it. */
        const unsigned __int128 tens = rest > UINT64_MAX ? rest / 10 : (uint64_t)rest / 10;
        if (written == field->scale && written > 0) {
            *--start = '.';
        }
        *--start = (char)('0' + (int)(rest - tens * 10));
        rest = tens;
    }
    if (negative) {
        *--start = '-';
    }
    ingot_append_bytes(buffer, start, (size_t)(text + sizeof text - start));
}

/* The fewest digits that read back as the same value. */
static void append_float(ingot_buffer *buffer, const arrow_field *field, const void *bytes)
{
    const bool single = field->width == 4;
    const double value = single ? *(const float *)bytes : *(const double *)bytes;
    const size_t start = buffer->length;

    if (!isfinite(value)) {
        ingot_append(buffer, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
        return;
    }
    for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        buffer->length = start;
        ingot_append_format(buffer, "%.*g", digits, value);
        const char *text = buffer->text + start;
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == value) {
            return;
        }
    }
}

/* Dates and times */

static void append_fraction(ingot_buffer *buffer, int64_t nanoseconds)
{
    int digits = 9;
    for (; nanoseconds > 0 && nanoseconds % 10 == 0; digits--) {
        nanoseconds /= 10;
    }
    if (nanoseconds > 0) {
        ingot_append_format(buffer, ".%0*" PRId64, digits, nanoseconds);
    }
}

static void append_time(ingot_buffer *buffer, int64_t ticks, int64_t ticks_per_second)
{
    const int seconds = (int)(ticks / ticks_per_second);
    ingot_append_format(buffer, "%02d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    append_fraction(buffer, ticks % ticks_per_second * (NANOSECONDS / ticks_per_second));
}

static void append_moment(ingot_buffer *buffer, const arrow_field *field, int64_t value)
{
    if (arrow_infinity(field, value) != 0) {
        ingot_append(buffer, value > 0 ? "infinity" : "-infinity");
        return;
    }
    const bool has_time = field->family != INGOT_FAMILY_DATE;
    const int64_t per_day = has_time ? field->ticks_per_second * SECONDS_PER_DAY : 1;
    const int64_t past_midnight = (value % per_day + per_day) % per_day;
    const time_t midnight = (value / per_day - (value % per_day < 0)) * SECONDS_PER_DAY;
    struct tm date = {0};

    gmtime_r(&midnight, &date);
    const int year = date.tm_year + 1900;
    ingot_append_format(buffer, "%04d-%02d-%02d", year > 0 ? year : 1 - year, date.tm_mon + 1,
                        date.tm_mday);
    if (has_time) {
        ingot_append(buffer, " ");
        append_time(buffer, past_midnight, field->ticks_per_second);
    }
    ingot_append(buffer, field->family == INGOT_FAMILY_TIMESTAMP_TZ ? "+00" : "");
    ingot_append(buffer, year > 0 ? "" : " BC");
}

static void append_unit(ingot_buffer *buffer, int64_t amount, char unit)
{
    if (amount != 0) {
        ingot_append_format(buffer, "%" PRId64 "%c", amount, unit);
    }
}

static void append_interval(ingot_buffer *buffer, arrow_interval interval)
{
    const int64_t minutes = interval.nanoseconds / NANOSECONDS / 60;
    const int64_t rest = interval.nanoseconds - minutes * 60 * NANOSECONDS;
    const bool nothing = interval.months == 0 && interval.days == 0 && interval.nanoseconds == 0;

    ingot_append(buffer, "P");
    append_unit(buffer, interval.months / 12, 'Y');
    append_unit(buffer, interval.months % 12, 'M');
    append_unit(buffer, interval.days, 'D');
    ingot_append(buffer, interval.nanoseconds != 0 || nothing ? "T" : "");
    append_unit(buffer, minutes / 60, 'H');
    append_unit(buffer, minutes % 60, 'M');
    if (rest != 0 || nothing) {
        ingot_append_format(buffer, "%s%" PRId64, rest < 0 ? "-" : "", imaxabs(rest) / NANOSECONDS);
        append_fraction(buffer, imaxabs(rest) % NANOSECONDS);
        ingot_append(buffer, "S");
    }
}

/* Bytes and lists */

static void append_hex(ingot_buffer *buffer, const char *bytes, size_t length, bool as_uuid)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < length; i++) {
        const char pair[] = {digits[(uint8_t)bytes[i] >> 4], digits[bytes[i] & 15]};
        if (as_uuid && i >= 4 && i <= 10 && i % 2 == 0) {
            ingot_append(buffer, "-");
        }
        ingot_append_bytes(buffer, pair, sizeof pair);
    }
}

/* Quotes what the buffer holds from `start` on, if a reader of the list would misread it bare. */
static void quote_element(ingot_buffer *buffer, size_t start)
{
    const char *bare = buffer->text + start;
    if (*bare != '\0' && strpbrk(bare, "{},\"\\ \t\n\r\v\f") == NULL &&
        strcasecmp(bare, "null") != 0) {
        return;
    }
    const char *text = ingot_copy(buffer->scope, bare);
    buffer->length = start;
    ingot_append(buffer, "\"");
    for (; *text != '\0'; text++) {
        ingot_append(buffer, *text == '"' || *text == '\\' ? "\\" : "");
        ingot_append_bytes(buffer, text, 1);
    }
    ingot_append(buffer, "\"");
}

static void append_list(ingot_buffer *buffer, const arrow_field *element,
                        const struct ArrowArray *elements, arrow_span span)
{
    ingot_append(buffer, "{");
    for (int64_t i = span.start; i < span.start + span.length; i++) {
        ingot_append(buffer, i == span.start ? "" : ",");
        const size_t start = buffer->length;
        if (arrow_is_null(elements, i)) {
            ingot_append(buffer, "NULL");
            continue;
        }
        arrow_append_text(buffer, element, elements, i);
        if (element->family != INGOT_FAMILY_LIST) {
            quote_element(buffer, start);
        }
    }
    ingot_append(buffer, "}");
}

static void append_bytes(ingot_buffer *buffer, const arrow_field *field,
                         const struct ArrowArray *array, int64_t row)
{
    size_t length = 0;
    const char *bytes = arrow_bytes_of(field, array, row, &length);

    if (field->family == INGOT_FAMILY_BYTES || field->family == INGOT_FAMILY_UUID) {
        ingot_append(buffer, field->family == INGOT_FAMILY_BYTES ? "\\x" : "");
        append_hex(buffer, bytes, length, field->family == INGOT_FAMILY_UUID);
    } else {
        ingot_append_bytes(buffer, bytes, length);
    }
}

void arrow_append_text(ingot_buffer *buffer, const arrow_field *field,
                       const struct ArrowArray *array, int64_t row)
{
    switch (arrow_is_loose_decimal(field) ? INGOT_FAMILY_TEXT : field->family) {
    case INGOT_FAMILY_BOOLEAN:
        ingot_append(buffer, arrow_boolean(field, array, row) ? "t" : "f");
        break;
    case INGOT_FAMILY_INTEGER:
    case INGOT_FAMILY_DECIMAL:
        append_exact(buffer, field, array, row);
        break;
    case INGOT_FAMILY_FLOAT:
        append_float(buffer, field, arrow_fixed(field, array, row));
        break;
    case INGOT_FAMILY_TIME:
        append_time(buffer, arrow_integer(field, array, row), field->ticks_per_second);
        break;
    case INGOT_FAMILY_DATE:
    case INGOT_FAMILY_TIMESTAMP:
    case INGOT_FAMILY_TIMESTAMP_TZ:
        append_moment(buffer, field, arrow_integer(field, array, row));
        break;
    case INGOT_FAMILY_INTERVAL:
        append_interval(buffer, arrow_interval_of(field, array, row));
        break;
    case INGOT_FAMILY_LIST:
        append_list(buffer, field->element, array->children[0], arrow_extent(field, array, row));
        break;
    default:
        append_bytes(buffer, field, array, row);
    }
}
