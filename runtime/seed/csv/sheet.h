/* One CSV file of a table: a header, and rows that all fit it. */
#pragma once

#include "seed/table.h"

typedef struct sheet {
    ingot_scope *scope;
    csv_table *table;
    csv_settings settings;
    decoder *source;
    row_reader *rows;

    int64_t header_line;                /* 0 if the settings give the names */
    INGOT_LIST(table_column *) columns; /* one for each field of the header */
    size_t first_named;
    size_t least_width;
    bool has_verbatim_names; /* none was trimmed or made up */
    size_t row_width;        /* the first row's, which all must have; 0 before it */
    int64_t first_line;
    const csv_row *waiting; /* has been read, and comes after `null_rows` rows of NULLs */
    int64_t null_rows;
    bool has_quoted_blanks; /* a row has nothing but empty fields, of which some have quotes */
    csv_field *values;      /* the current row's, one for each of `columns` */
} sheet;

/* Detects the file's dialect, adds its new columns to the table, and stops before the first row.
 * `file` must live as long as the table. An error goes to `scope` or to the table's. */
ingot_status sheet_open(ingot_scope *scope, csv_table *table, const char *root, const char *file,
                        sheet *self);

/* Passes every value to its column, which infers a type from them. */
ingot_status sheet_observe(sheet *self);
/* Goes back to the first row. */
ingot_status sheet_rewind(sheet *self);

/* Fills `values`, where NULL has no `text`. `line` is 0 at the end of the file. */
ingot_status sheet_next(sheet *self, int64_t *line);
/* Works as sheet_next does, once the types are settled. It fills one field of `row` for each column
 * that the table kept. */
ingot_status sheet_next_kept(sheet *self, csv_field *row, int64_t *line);
