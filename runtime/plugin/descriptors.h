/* Checks a plugin's descriptors as it is loaded, so that a gap is an error and not a later crash.
 */
#pragma once

#include "plugin/registry.h"

/* What is wrong, as words to follow its name, or NULL. The descriptor has this host's size. */
const char *descriptor_find_flaw(ingot_scope *scope, offer_kind kind, const void *descriptor);
