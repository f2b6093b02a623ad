/* Writes values as Ingot's own files spell them, so that reading gives the same values back. */
#pragma once

#include <ingot/toolkit.h>

const char *print_toml(ingot_scope *scope, const ingot_value *document);
/* `keyword (...);` and a line end. */
const char *print_header(ingot_scope *scope, const char *keyword, const ingot_value *header);
/* Appends a mapping as an item of a YAML list that stands at the top level. */
void print_yaml_item(ingot_buffer *out, const ingot_value *mapping);
