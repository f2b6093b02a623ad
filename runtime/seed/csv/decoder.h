/* Reads a file of any size as lines of UTF-8. */
#pragma once

#include <ingot/toolkit.h>

/* No line, and no row of several lines, may be longer. This is what bounds a seed's memory. */
enum { LONGEST_ROW = 64 << 20 };

typedef struct decoder decoder;

/* It lives until the next line is read. */
typedef struct text_line {
    const char *text; /* NULL at the end of the file */
    size_t length;
    size_t end_length; /* of the line end, which follows the text */
    int64_t number;
} text_line;

bool decoder_knows(ingot_scope *scope, const char *encoding);

/* Goes by the byte order mark, else by `encoding`, and else expects UTF-8. The file stays open
 * until `scope` closes, and errors go to `scope`. */
ingot_status decoder_open(ingot_scope *scope, const char *root, const char *file,
                          const char *encoding, decoder **opened);
void decoder_rewind(decoder *self);
ingot_status decoder_next(decoder *self, text_line *line);

/* Instead of lines: the next piece of the text, which may end anywhere between two characters. */
ingot_status decoder_next_piece(decoder *self, text_line *piece);

/* Whether the file is in UTF-8, and whether it starts with a byte order mark. */
bool decoder_is_utf8(const decoder *self);
bool decoder_has_mark(const decoder *self);

/* The start of a line of the file. */
ingot_place decoder_place(const decoder *self, int64_t line);
