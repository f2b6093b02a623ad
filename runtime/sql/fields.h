/* The types that are spelled inside a type, as in STRUCT(a INTEGER, b BIGINT[]). */
#pragma once

#include <ingot/toolkit.h>

/* The type with `other` for each integer in it; `type` itself if it has none. */
const char *fields_retype_integers(ingot_scope *scope, const char *type, const char *other);
