/* Text that is safe to show, and the streams that show it. */
#pragma once

#include <ingot/toolkit.h>

typedef enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_ACCENT,
} style;

typedef struct terminal {
    int descriptor;
    bool interactive; /* a person is watching, and the cursor can move */
    bool coloured;
    bool broken; /* a write has failed */
} terminal;

terminal *terminal_open(ingot_scope *scope, int descriptor, bool may_colour);
size_t terminal_columns(const terminal *self);
size_t terminal_rows(const terminal *self);
/* Writes the bytes as they are: build them with terminal_append. */
void terminal_write(terminal *self, const char *text);

/* Masks secrets, and writes control characters and invalid bytes as escapes such as \x1b. */
const char *terminal_clean(ingot_scope *scope, const char *text);
/* Does the same, and escapes line ends and tabs too. */
const char *terminal_clean_line(ingot_scope *scope, const char *text);
/* Makes a JSON document valid UTF-8, and escapes the control characters that JSON itself allows. */
const char *terminal_clean_json(ingot_scope *scope, const char *json);

/* Cleans `text`, and colours it if the stream takes colour. */
void terminal_append(const terminal *self, ingot_buffer *output, style look, const char *text);
/* Appends each line of `text` after `indent` spaces, with a line end. */
void terminal_append_lines(const terminal *self, ingot_buffer *output, style look, size_t indent,
                           const char *text);
/* Appends spaces to fill a field of `width` cells, of which `used` are taken. */
void terminal_pad(ingot_buffer *output, size_t used, size_t width);

/* These take one clean line. The second ends what is too wide with "...". */
size_t terminal_width(const char *line);
const char *terminal_cut(ingot_scope *scope, const char *line, size_t width);
