/* Reshapes trees of values, and makes new ones that keep the user's places. */
#pragma once

#include <ingot/toolkit.h>

ingot_value *tree_new(ingot_scope *scope, int32_t type, ingot_place place);
/* NULL removes the entry. */
void tree_put_text(ingot_scope *scope, ingot_value *mapping, const char *key, const char *text,
                   ingot_place place);
/* The entry, which is made empty and of `type` if there is none. */
ingot_value *tree_ensure(ingot_scope *scope, ingot_value *mapping, const char *key, int32_t type);
/* Gives an entry another key, unless that is taken. */
void tree_rename(ingot_value *mapping, const char *key, const char *new_key);
/* The items of a list, or a lone value as a list of one. NULL has none. */
ingot_values tree_items(ingot_scope *scope, const ingot_value *value);
/* Adds `name (name label, severity s)` to the list under `audits`, and returns it. */
ingot_value *tree_add_audit(ingot_scope *scope, ingot_value *owner, const char *name,
                            const char *label, bool blocks, ingot_place place);
ingot_names tree_keys(ingot_scope *scope, const ingot_value *mapping);
const char *tree_replace_text(ingot_scope *scope, const char *text, const char *old,
                              const char *replacement);
/* Puts a tree that has no places of its own, such as one from Python, at one place. */
void tree_place_all(ingot_value *value, ingot_place place);
