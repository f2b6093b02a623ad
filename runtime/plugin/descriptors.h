/* Checks a plugin's descriptors as it is loaded, so that a gap is an error and not a later crash.
 */
#pragma once

#include "plugin/registry.h"

/* Returns what is wrong, worded to follow the descriptor's name, or NULL. The descriptor must have
 * this host's size. */
const char *descriptor_find_flaw(ingot_scope *scope, offer_kind kind, const void *descriptor);
