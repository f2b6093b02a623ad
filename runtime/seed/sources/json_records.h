/* Reads a JSON file one record at a time: the objects in an array, or objects one after another. */
#pragma once

#include "seed/csv/rows.h"
#include "seed/sources/json_parser.h"

/* A record is its tokens in the order of the file. An object's are a key and a value in turn. */
typedef struct json_token {
    json_kind kind;
    csv_field text; /* has a terminator; a string's is unescaped */
    size_t span;    /* how many tokens the value has, with this one */
    ingot_place place;
} json_token;

/* How the files so far were written, for another reader of them. */
typedef struct json_conventions {
    bool has_arrays;   /* a file is one array of records */
    bool has_sequence; /* or its records follow one another */
    bool shares_lines; /* and not each on a line of its own */
    bool is_irregular; /* a file is anything else, or is not plain UTF-8 */
    size_t longest_record;
} json_conventions;

/* The tokens live for the call. */
typedef ingot_status (*record_visitor)(void *argument, const json_token *record);

ingot_status json_records_read(ingot_scope *scope, const char *root, const char *file,
                               json_conventions *conventions, record_visitor visit, void *argument);

/* Appends the text as a JSON string. */
void json_append_string(ingot_buffer *out, csv_field text);
/* Appends the value as JSON, with each number as the file writes it, in quotes if `as_strings`. */
void json_append_value(ingot_buffer *out, const json_token *value, bool as_strings);
