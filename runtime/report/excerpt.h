/* Quotes the line of a user's file that an error points at, unless it could hold a password. */
#pragma once

#include "report/terminal.h"

typedef struct excerpts excerpts;

/* Places are relative to `root`. */
excerpts *excerpts_new(ingot_scope *scope, const char *root);

/* Appends the line, with carets under the place. Appends nothing if it cannot or should not. */
void excerpts_append(excerpts *self, const terminal *stream, ingot_buffer *output, style look,
                     ingot_place place);
