/* Errors, and lists of them for work that reports every mistake and not only the first. */
#pragma once

#include <ingot/toolkit.h>

/* These implement ingot_fail and the toolkit's other functions for errors. */
void error_set(ingot_scope *scope, ingot_place place, const char *code, const char *message);
void error_adopt(ingot_scope *scope, const ingot_error *error);

ingot_error *error_copy(ingot_scope *scope, const ingot_error *error);

/* Gives the scope's error a place if it has none, and returns `status`. */
ingot_status error_locate(ingot_scope *scope, ingot_status status, ingot_place place);

typedef INGOT_LIST(const ingot_error *) error_list;

/* After this many mistakes in one file, the rest of it need not be looked at. */
enum { MOST_MISTAKES = 100 };

typedef struct diagnostics {
    error_list errors;
    error_list warnings;
} diagnostics;

/* Moves the scope's error to the list if `status` is a failure. Returns true on a success. */
bool diagnostics_collect(diagnostics *found, ingot_scope *scope, ingot_status status);
/* Moves the scope's error to the warnings. */
void diagnostics_warn(diagnostics *found, ingot_scope *scope);
/* Whether the latest MOST_MISTAKES errors are all in `file`. */
bool diagnostics_is_full(const diagnostics *found, const char *file);
/* Sorts the errors by file, drops repeats, and keeps at most MOST_MISTAKES for each file. */
void diagnostics_tidy(diagnostics *found, ingot_scope *scope);
