/* One pass of the expander over one text. expander.c walks the code, and interpolation.c fills in
 * the forms that stand for a value. */
#pragma once

#include "compile/expand/expander.h"
#include "sql/lexer.h"

typedef struct scan_output {
    template_writer writer;
    size_t inserted; /* bytes that came from vars and macros */
    size_t earlier_errors;
    bool failed;
} scan_output;

typedef struct scan {
    expander *expander;
    expansion *piece;
    scan_output *output;
    const char *text;
    const char *pending; /* the start of the text that is scanned but not yet written */
    place_tracker places;
    size_t next_mark;
    ingot_token previous; /* the last token of code */
    bool nested;          /* the text is an audit's argument or a macro's result */
    /* The text was produced by the call at `origin`. It is data, so vars in it are not expanded
     * again. */
    bool generated;
    ingot_place origin;
} scan;

/* Writes all that is pending before `start`, leaves out the text up to `end`, and returns the place
 * of that text. The caller then writes what stands for it. */
ingot_place scan_replace(scan *self, const char *start, const char *end);
/* Moves the scope's error, if any, to the diagnostics. */
void scan_check(scan *self, ingot_status status);
/* False once there have been too many errors, or too much text. */
bool scan_goes_on(const scan *self);
/* Both count text that a var or a macro inserted, and return false once there is too much. The
 * second also looks for secrets in it. */
bool scan_count_inserted(scan *self, size_t length, ingot_place place);
bool scan_admit(scan *self, const char *text, ingot_place place);
/* Whether an operator with two operands could stand here. */
bool scan_follows_value(const scan *self);
