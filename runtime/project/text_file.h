/* Reads the text files of a project, however an editor saved them. */
#pragma once

#include <ingot/toolkit.h>

/* The file as UTF-8 with LF line ends and no byte order mark. `file` is a path from `root`, and
 * is what errors point at. A NUL, an unknown encoding and a size over the limit are errors. */
ingot_status text_file_read(ingot_scope *scope, const char *root, const char *file,
                            const char **text);

/* The same for bytes already read, which it may overwrite. */
ingot_status text_file_decode(ingot_scope *scope, const char *file, ingot_buffer bytes,
                              const char **text);

/* Call it after a syntax error in `text`. If the line shows signs of being pasted from a document,
 * such as a curly quote, it says so in the hint. Returns INGOT_FAILED. */
ingot_status text_file_explain(ingot_scope *scope, const char *text);
