/* The text of a Python file of the project, read without starting Python. */
#pragma once

#include <ingot/toolkit.h>

/* The file, then the project's files that it imports, at any depth. `file` is a path from `root`.
 * One that cannot be read is left out: loading it reports that. */
const char *python_source_read(ingot_scope *scope, const char *root, const char *file);
