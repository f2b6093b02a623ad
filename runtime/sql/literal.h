/* What headers, TOML and YAML have in common: how a bare word is typed, and the limits on input. */
#pragma once

#include <ingot/toolkit.h>

enum { NESTING_LIMIT = 64, TEXT_LIMIT = 16 * 1024 * 1024 };

/* Text pasted from a web page has these where it seems to have spaces. */
#define NO_BREAK_SPACE "\xC2\xA0"

/* Sets the type of a value from its `text`: true, false, null, a number, or else text. A number
 * with a leading zero, such as a postal code, stays text. */
void literal_infer_type(ingot_value *value);

bool literal_is_scalar(const ingot_value *value);
/* For a message: `"abc"`, `a list`, `a map`. */
const char *literal_describe(ingot_scope *scope, const ingot_value *value);

/* The first entry of this key in any letter case, even a null; NULL if `mapping` has none. */
const ingot_value *literal_find(const ingot_value *mapping, const char *key);
/* From the keys of a mapping, which may be NULL, to its entries. Null entries are left out. */
ingot_map *literal_index(ingot_scope *scope, const ingot_value *mapping);

/* Fails at the first key that a mapping or a call has twice. */
ingot_status literal_check_keys(ingot_scope *scope, const ingot_value *mapping);
ingot_status literal_fail_repeat(ingot_scope *scope, const ingot_value *first,
                                 const ingot_value *second);
ingot_status literal_fail_nesting(ingot_scope *scope, ingot_place place);
/* Adds the size of a copy of `value`, to be put at `depth`, to `*total`. Fails as soon as either
 * limit is passed, so it is quick however large the copy would be. */
ingot_status literal_weigh(ingot_scope *scope, const ingot_value *value, int depth,
                           ingot_place place, const char *what, size_t *total);
/* `what` is the subject of "... expands past 16 MiB". */
ingot_status literal_fail_expansion(ingot_scope *scope, ingot_place place, const char *what);
