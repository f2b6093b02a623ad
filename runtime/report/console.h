/* The only writer to standard output and standard error. It masks secrets. Main thread only. */
#pragma once

#include <ingot/connection.h>

#include "report/terminal.h"

typedef struct console console;

/* Reads `json`, `verbose`, `quiet` and `no_color` from the command's flags. Under --json, stray
 * writes to standard output by plugins go to standard error instead. */
console *console_open(ingot_scope *scope, const ingot_value *arguments);
/* Lets errors quote lines of the project's files. */
void console_set_root(console *self, const char *directory);

/* To standard error, with the place, the line, the detail and the hint. */
void console_error(console *self, const ingot_error *error);
void console_warning(console *self, const ingot_error *warning);

/* A line of the command's result, on standard output. --json leaves it out. */
INGOT_PRINTF(2) void console_print(console *self, const char *format, ...);
/* Does the same without masking, for text that holds only names. */
void console_print_names(console *self, const char *text);
/* A line of commentary, which --quiet and --json leave out. */
INGOT_PRINTF(2) void console_say(console *self, const char *format, ...);
/* The one document of --json. */
void console_json(console *self, const ingot_value *document);
/* Rows as "table", "csv" or "json". */
void console_rows(console *self, const ingot_rows *rows, const char *format);
/* Whether some of the result could not be written, as on a full disk. */
bool console_lost_output(const console *self);

/* For styled text: build it for the channel's stream with terminal_append, then send it. */

typedef enum channel {
    CHANNEL_RESULT,
    CHANNEL_COMMENTARY,
    CHANNEL_PROBLEM,
    CHANNEL_DEBUG,  /* standard error, with --verbose */
    CHANNEL_STATUS, /* live lines, erased by the next output; each must fit the window */
} channel;

/* Returns NULL if the channel is silent, because of the flags or because there is no terminal. */
const terminal *console_stream(const console *self, channel to);
void console_send(console *self, channel to, const char *text);
