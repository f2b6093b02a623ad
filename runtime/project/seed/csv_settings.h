/* A seed's `csv_settings`. What the user left out is zero, until sniffing settles it. */
#pragma once

#include <ingot/toolkit.h>

typedef struct csv_settings {
    char delimiter;
    char quote;
    char decimal;
    bool padded; /* the file has a space after each delimiter, which is no part of the value */
    bool skip_given;
    int64_t skip_rows; /* lines above the header */
    const char *encoding;
    const char *date_format;
    ingot_names na_values;
} csv_settings;

/* `mapping` has passed seed_check_settings, or is NULL. */
csv_settings csv_settings_from(ingot_scope *scope, const ingot_value *mapping);
