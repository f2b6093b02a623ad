/* Reads a seed's CSV file, in memory that does not grow with the file. Any thread may. */
#pragma once

#include <ingot/arrow.h>
#include <ingot/relation.h>

#include "base/error.h"

/* Checks a seed's `csv_settings` without opening the file. */
bool seed_check_settings(ingot_scope *scope, ingot_value *settings, diagnostics *found);

/*
 * Settles the file's dialect and its columns, each with its declared type or else a guessed one in
 * standard SQL, and opens its rows as a stream of text in the standard spelling of those types.
 * If the stream fails, `scope` has the error with its line. `file` is a path from `root`.
 */
ingot_status seed_open(ingot_scope *scope, const char *root, const char *file,
                       const ingot_value *settings, const ingot_columns *declared,
                       ingot_columns *columns, struct ArrowArrayStream *stream);
