/* Writes a new plugin that works as it stands. */
#pragma once

#include "cli/command.h"

/* `directory` is the project's root, and `language` is "c" or "python". It overwrites nothing, and
 * prints what it wrote and what to do next, as a document under --json. */
ingot_status scaffold_plugin(invocation *call, const char *directory, const char *name,
                             const char *language);
