/* Checks what users wrote against declared options. */
#pragma once

#include <ingot/option.h>

#include "base/error.h"

typedef INGOT_LIST(const ingot_option *) option_list;

/* Adds a table's entries, at this host's size whatever the plugin was built against. */
void options_add(ingot_scope *scope, option_list *list, const ingot_option *table);

/* The first option of this name, in any letter case, or NULL. */
const ingot_option *options_find(const option_list *options, const char *name);
ingot_names options_names(ingot_scope *scope, const option_list *options);

/* Reports each unknown key, wrong value and missing option of `mapping`, and fills in defaults.
 * `owner` ends the messages, as in: unknown key "x" for materialization "table".
 * Keys and choices are given their declared spelling, and a lone item becomes a list of one. */
bool options_check(ingot_scope *scope, const option_list *options, const char *owner,
                   ingot_value *mapping, diagnostics *found);

/* Works as options_check does, for one of this program's own tables. A value that is not a mapping
 * is reported. */
bool options_check_table(ingot_scope *scope, const ingot_option *table, const char *owner,
                         ingot_value *mapping, diagnostics *found);

/* Works as ingot_get does, but the caller may change the entry. */
static inline ingot_value *options_entry(ingot_value *mapping, const char *key)
{
    return (ingot_value *)ingot_get(mapping, key);
}

const char *option_type_name(int32_t type);
