/*
 * Analyses the files of a source, so that the engine that reads them has nothing to guess. CSV is
 * read as a seed is. Files that every reader would parse alike are read in place. The rows of any
 * others are copied, in a standard form, to one file under .ingot/sources. Either way the result is
 * a layout, as `scan_files` of <ingot/adapter.h> describes it. Any thread may call these.
 */
#pragma once

#include <ingot/relation.h>

#include "base/error.h"

typedef struct data_files {
    const char *root;
    const char *format;
    ingot_names files;         /* paths from `root`; at least one */
    const ingot_value *source; /* its declaration */
    const ingot_columns *declared;
    bool in_utc; /* the project's time zone */
} data_files;

ingot_status data_files_analyse(ingot_scope *scope, const data_files *given, ingot_value **layout,
                                diagnostics *remarks);

/* A number that changes when a file does. It opens none. */
uint64_t data_files_stamp(ingot_scope *scope, const data_files *given);
