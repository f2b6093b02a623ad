/* Errors, and lists of them for work that reports every mistake and not only the first. */
#pragma once

#include <ingot/toolkit.h>

/* Behind the toolkit's wrappers. */
void error_set(ingot_scope *scope, ingot_place place, const char *code, const char *message);
void error_adopt(ingot_scope *scope, const ingot_error *error);

ingot_error *error_copy(ingot_scope *scope, const ingot_error *error);

/* Gives the scope's error a place if it has none, and returns `status`. */
ingot_status error_locate(ingot_scope *scope, ingot_status status, ingot_place place);

typedef INGOT_LIST(const ingot_error *) error_list;

typedef struct diagnostics {
    error_list errors;
    error_list warnings;
} diagnostics;

/* Moves the scope's error to the list if `status` is a failure. True if it was not. */
bool diagnostics_collect(diagnostics *found, ingot_scope *scope, ingot_status status);
/* Moves the scope's error to the warnings. */
void diagnostics_warn(diagnostics *found, ingot_scope *scope);
