/* How numbers and dates are written in a file, and their standard spelling. */
#pragma once

#include "seed/csv/rows.h"

typedef struct numeral {
    int64_t whole_digits;
    int64_t scale;
    bool integral;     /* it has no decimal mark and no exponent */
    bool has_mark;     /* a decimal mark */
    bool has_fraction; /* a digit other than 0 after the mark */
    bool has_exponent;
    bool grouped;
    char group_mark; /* a point, a comma or a space; 0 for a no-break space */
    bool like_code;  /* 0042, +1, -0, 12E3: as a number it would lose something */
} numeral;

/* `mark` is the decimal mark; the other of . and , may group thousands, as may any space. */
bool numeral_read(csv_field field, char mark, numeral *read);
/* Appends a field that numeral_read took, without its fraction if `whole`. */
void numeral_spell(csv_field field, char mark, bool whole, ingot_buffer *out);

/* The decimal type for so many digits before and after the mark, or NULL if there is none. */
const char *numeral_decimal_type(ingot_scope *scope, int64_t whole_digits, int64_t scale);

typedef enum moment_kind { MOMENT_NONE, MOMENT_DATE, MOMENT_LOCAL, MOMENT_ZONED } moment_kind;

/* Recognises ISO 8601 dates and timestamps that exist, down to microseconds. */
moment_kind moment_read(csv_field field);
/* Whether its time of day is followed by an offset from UTC that is not zero. */
bool moment_has_offset(csv_field field);
/* Returns the type that holds values of all these kinds, or NULL if none does. `kinds` has a bit
 * for each moment_kind. */
const char *moment_type(unsigned kinds);
/* Reads the field by a strptime format, and replaces `iso` with its standard spelling. */
moment_kind moment_convert(csv_field field, const char *format, ingot_buffer *iso);
/* Does the same for 2024/01/31, with or without a time. That order is safe to assume, since nobody
 * writes year, day, month. */
moment_kind moment_convert_slashed(csv_field field, ingot_buffer *iso);
bool moment_is_slashed(csv_field field);
/* Whether it is a time of day with seconds, such as 09:30:00.25. */
bool moment_is_time(csv_field field);
/* Whether it starts as 03/04/2024 does, where either number could be the month. */
bool moment_needs_format(csv_field field);

/* Whether a person would take it for a number, such as "(7.25)" or "12 kg", or for a date. */
bool numeral_resembles(csv_field field);
bool moment_resembles(csv_field field, ingot_buffer *scratch);
