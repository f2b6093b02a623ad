/* The forms in SQL that stand for a value: ${name}, @@name, @@@name, and an audit's @name. */
#pragma once

#include "compile/expand/scan.h"

/* Each expands the form at `at` in code and returns its end, or NULL if there is none. */
const char *interpolate_dollar(scan *self, const char *at);
const char *interpolate_at_signs(scan *self, const char *at);

/* An audit's argument that is itself SQL, for the caller to expand in turn. */
typedef struct argument_sql {
    const char *text; /* NULL if there is nothing more to expand */
    ingot_place place;
    bool generated;
} argument_sql;

const char *interpolate_audit_argument(scan *self, const char *at, argument_sql *nested);

/* Expands the vars inside a string or a quoted name, so that their values stay inside it. */
void interpolate_quoted(scan *self, ingot_token token);
