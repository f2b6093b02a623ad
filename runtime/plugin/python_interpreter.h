/* Chooses a project's Python interpreter, and brings its own library into the process. */
#pragma once

#include <ingot/toolkit.h>

/* `configured` is settings.python, or NULL. `executable` is what the interpreter calls itself, with
 * links unresolved, which is how Python finds a virtual environment. */
ingot_status python_interpreter_load(ingot_scope *scope, const char *project_directory,
                                     const char *configured, const char **executable);
