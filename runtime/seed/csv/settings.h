/* A seed's `csv_settings`. What the user left out is zero, until sniffing settles it. */
#pragma once

#include <ingot/toolkit.h>

/* What becomes of a row of nothing but delimiters. */
typedef enum empty_rows { EMPTY_ROWS_UNSTATED, EMPTY_ROWS_KEEP, EMPTY_ROWS_SKIP } empty_rows;

typedef struct csv_settings {
    /* A seed is typed by people, and its words are taken as they stand. A source is written by
     * programs, so their spellings of booleans, times, dates and NULL are read too. */
    bool is_source;
    char delimiter;
    char quote;
    char decimal;
    bool padded;        /* the file has a space after each delimiter */
    bool keeps_spaces;  /* which is a part of the value, unless a quote follows */
    bool empty_is_null; /* even in quotes */
    empty_rows empty_rows;
    bool skip_given;
    int64_t skip_rows; /* lines above the header */
    const char *encoding;
    const char *date_format;
    ingot_names na_values;
    ingot_names names; /* of the columns, if the file has no header */
} csv_settings;

/* `mapping` has passed seed_check_settings, or is NULL. */
csv_settings csv_settings_from(ingot_scope *scope, const ingot_value *mapping, bool is_source);
