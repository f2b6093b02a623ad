/*
 * YAML and JSON, as values with places. Aliases are copied out, `<<` merges, and a repeated key is
 * an error. A plain scalar is typed as in a header, so `no` and `0042` stay text.
 */
#pragma once

#include <ingot/toolkit.h>

/* Adds every document that is not empty. `text` begins at `start`. */
ingot_status yaml_parse_documents(ingot_scope *scope, const char *text, ingot_place start,
                                  ingot_values *documents);
/* Text with one document. With none, the value is null. */
ingot_status yaml_parse_value(ingot_scope *scope, const char *text, ingot_place start,
                              ingot_value **value);

/* The documents of a YAML or JSON file. `file` is a path from `root`. */
ingot_status yaml_read_documents(ingot_scope *scope, const char *root, const char *file,
                                 ingot_values *documents);
ingot_status yaml_read_value(ingot_scope *scope, const char *root, const char *file,
                             ingot_value **value);
