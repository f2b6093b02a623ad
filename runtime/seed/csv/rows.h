/* Splits a file's lines into rows of fields. */
#pragma once

#include <strings.h>

#include "seed/csv/decoder.h"
#include "seed/csv/settings.h"

/* `text` has no terminator. It is NULL for an empty field that has no quotes. */
typedef struct csv_field {
    const char *text;
    size_t length;
} csv_field;

/* It lives until the next row is read. */
typedef struct csv_row {
    INGOT_LIST(csv_field) fields; /* none at the end of the file */
    int64_t line;                 /* where it starts */
    bool follows_blank;
    int64_t empty_rows; /* how many of the blank rows just above it have delimiters */
    int64_t empty_line; /* that of the first */
} csv_row;

typedef struct row_reader row_reader;

/* How the rows since the last restart were written, for another reader of the same file. */
typedef struct row_conventions {
    bool has_line_feeds;   /* rows end in \n */
    bool has_return_pairs; /* or in \r\n */
    bool has_empty_lines;
    bool has_inner_breaks; /* a value holds a line break */
    bool is_irregular;     /* beyond RFC 4180: a stray quote, a lone \r, a blank row with spaces */
    size_t longest_row;    /* in bytes */
} row_conventions;

row_reader *rows_new(ingot_scope *scope, decoder *source);
/* Starts again at the top of the file, and passes over its `skip_rows`. */
ingot_status rows_restart(row_reader *self, const csv_settings *settings);
/* The next row that is not blank. A row of nothing but spaces and delimiters is blank. */
ingot_status rows_next(row_reader *self, const csv_row **row);

/* From now on a blank line is a row of one NULL. */
void rows_keep_blanks(row_reader *self);
row_conventions rows_conventions(const row_reader *self);

/* Without the spaces and tabs around it. */
static inline csv_field csv_field_trim(csv_field field)
{
    while (field.length > 0 && (field.text[0] == ' ' || field.text[0] == '\t')) {
        field.text++;
        field.length--;
    }
    while (field.length > 0 &&
           (field.text[field.length - 1] == ' ' || field.text[field.length - 1] == '\t')) {
        field.length--;
    }
    return field;
}

/* Whether the field is this word, in any letter case. */
static inline bool csv_field_is(csv_field field, const char *word)
{
    return field.length == strlen(word) && strncasecmp(field.text, word, field.length) == 0;
}
