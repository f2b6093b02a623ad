/* TOML, as values with places. Dates and times become text, as they were written. */
#pragma once

#include <ingot/toolkit.h>

/* The document is a mapping. Passwords in the text are concealed, whether or not it is valid. */
ingot_status toml_parse(ingot_scope *scope, const char *text, const char *file,
                        ingot_value **document);
/* `file` is a path from `root`. */
ingot_status toml_read(ingot_scope *scope, const char *root, const char *file,
                       ingot_value **document);
