/* Checks what users wrote against declared options. */
#pragma once

#include <ingot/option.h>

#include "base/error.h"

typedef INGOT_LIST(const ingot_option *) option_list;

/* Adds a table's entries, at this host's size whatever the plugin was built against. */
void options_add(ingot_scope *scope, option_list *list, const ingot_option *table);

/* Reports each unknown key, wrong value and missing option of `mapping`, and fills in defaults.
 * `owner` ends the messages, as in: unknown key "x" for materialization "table". */
bool options_check(ingot_scope *scope, const option_list *options, const char *owner,
                   ingot_value *mapping, diagnostics *found);

const char *option_type_name(int32_t type);
