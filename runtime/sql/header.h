/*
 * The header that opens a SQL file: `MODEL (key value, ...);`, and likewise AUDIT and FUNCTION.
 *
 * A value is a word, a string, a [list], a (map) or a word with arguments. A ${substitution} is
 * part of its word, and is left for the caller.
 */
#pragma once

#include <ingot/toolkit.h>

typedef struct sql_file {
    bool has_header;
    ingot_value *header; /* a mapping with keys in lower case; empty if the file has none */
    const char *body;    /* the rest of the text */
    ingot_place body_place;
} sql_file;

/* `text` starts at `start`. `keyword` matches in any letter case. */
ingot_status header_parse(ingot_scope *scope, const char *text, ingot_place start,
                          const char *keyword, sql_file *file);

/* Text that holds exactly one value, such as `[a, b]` or `__ref("orders")`. */
ingot_status header_parse_value(ingot_scope *scope, const char *text, ingot_place start,
                                ingot_value **value);
