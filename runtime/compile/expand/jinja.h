/* Warns of Jinja, which Ingot does not expand. Inside a string it is valid SQL, so no error would
 * reveal it. */
#pragma once

#include "base/error.h"

/* Returns the first Jinja tag in these bytes, or NULL. A PostgreSQL array such as '{{a,b},{c,d}}'
 * is not a tag. */
const char *jinja_find(const char *text, size_t length);
/* Warns once for each file. */
void jinja_warn(ingot_scope *scope, ingot_place place, diagnostics *found);
/* Checks each text in a header, except under `config`, which is for a plugin to interpret. */
void jinja_check_header(ingot_scope *scope, const ingot_value *value, diagnostics *found);
