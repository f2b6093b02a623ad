/* Checks a plugin's descriptors as it is loaded, so that a gap is an error and not a later crash.
 */
#pragma once

#include "plugin/registry.h"

/* Returns what is wrong, worded to follow the descriptor's name, or NULL. The descriptor must have
 * this host's size. */
const char *descriptor_find_flaw(ingot_scope *scope, component_kind kind, const void *descriptor);

typedef INGOT_LIST(const ingot_flag *) declared_flags;

/* Copies the flags of a checked materialization, at this host's size. */
declared_flags descriptor_list_flags(ingot_scope *scope, const ingot_materialization *self);
