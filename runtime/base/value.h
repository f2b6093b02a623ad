/* Values, and their JSON form. All functions but the last implement those of the toolkit. */
#pragma once

#include <ingot/toolkit.h>

ingot_value *value_new(ingot_scope *scope, int32_t type);
ingot_value *value_copy(ingot_scope *scope, const ingot_value *value);
void value_put(ingot_scope *scope, ingot_value *mapping, const char *key, const ingot_value *value);
const char *value_to_json(ingot_scope *scope, const ingot_value *value);
ingot_status value_from_json(ingot_scope *scope, const char *text, ingot_value **value);

/* Writes the JSON that users see, which is indented and has its secrets masked. */
const char *value_to_public_json(ingot_scope *scope, const ingot_value *value);
