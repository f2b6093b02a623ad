/* A CSV file as a table: named columns, and rows that all fit them. */
#pragma once

#include "project/seed/column.h"

typedef struct sheet {
    ingot_scope *scope;
    csv_settings settings;
    decoder *source;
    row_reader *rows;
    INGOT_LIST(seed_column *) columns;
    ingot_columns settled; /* one for each of `columns` */
    diagnostics remarks;   /* warnings alone */

    int64_t header_line;
    /* One for each field of the header. A column with no name is left out, and must be empty. */
    INGOT_LIST(bool) named;
    size_t least_width;
    size_t row_width; /* the first row's, which all must have; 0 before it */
    int64_t first_line;
    csv_field *values; /* the current row's, one for each of `columns` */
} sheet;

/* Reads the whole file to settle its dialect and columns, and stands before its first row. */
ingot_status sheet_open(ingot_scope *scope, const char *root, const char *file,
                        const csv_settings *settings, const ingot_columns *declared, sheet *self);

/* Fills `values`, where NULL has no `text`. `line` is 0 at the end of the file. */
ingot_status sheet_next(sheet *self, int64_t *line);
