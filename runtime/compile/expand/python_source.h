/* The text of a Python file of the project, read without starting Python. */
#pragma once

#include <ingot/toolkit.h>

/* Returns the text of the file, followed by that of the project's files that it imports at any
 * depth. `file` is a path from `root`. An unreadable file is left out, and is reported when Python
 * loads it. */
const char *python_source_read(ingot_scope *scope, const char *root, const char *file);
