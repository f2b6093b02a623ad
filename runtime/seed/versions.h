/* Tells versions from numbers. As a number, the version 3.10 would be 3.1. */
#pragma once

#include "seed/spelling.h"

enum { VERSION_MINORS = 100 };

/* It starts as zero. */
typedef struct version_signs {
    bool ruled_out;
    bool has_short;                /* a value has one digit after its point */
    uint64_t seen[VERSION_MINORS]; /* for each number after the point, a bit for each before it */
} version_signs;

/* `number` is the field, read with a decimal point. Returns whether that drops a trailing zero, as
 * it does for 3.10. */
bool versions_observe(version_signs *self, csv_field field, const numeral *number);
bool versions_are_likely(const version_signs *self);
