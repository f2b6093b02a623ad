/* Jinja inside a string is valid SQL, so nothing else would say that it is not expanded. */
#pragma once

#include "base/error.h"

/* The first tag in these bytes, or NULL. PostgreSQL's '{{a,b},{c,d}}' is none. */
const char *jinja_find(const char *text, size_t length);
/* Warns once for each file. */
void jinja_warn(ingot_scope *scope, ingot_place place, diagnostics *found);
/* Looks at each text of a header, but for its `config`, whose meaning is a plugin's. */
void jinja_check_header(ingot_scope *scope, const ingot_value *value, diagnostics *found);
