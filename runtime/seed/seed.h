/* Reads a seed's CSV file, in memory that does not grow with the file. Any thread may. */
#pragma once

#include <ingot/arrow.h>
#include <ingot/relation.h>

#include "base/error.h"

/* Checks a seed's `csv_settings` without opening the file. */
bool seed_check_settings(ingot_scope *scope, ingot_value *settings, diagnostics *found);

typedef struct seed_contents {
    ingot_columns columns; /* each with its declared type, or else a guessed one in standard SQL */
    /* Text in the standard spelling of those types. If it fails, the scope has the error. */
    struct ArrowArrayStream rows;
    error_list warnings;
} seed_contents;

/* Reads the whole file once, to settle its dialect and its columns. `file` is a path from `root`.
 */
ingot_status seed_open(ingot_scope *scope, const char *root, const char *file,
                       const ingot_value *settings, const ingot_columns *declared,
                       seed_contents *contents);
