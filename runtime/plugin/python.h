/* Finds the project's Python, loads its library and then the bridge. Main thread only. */
#pragma once

#include "plugin/registry.h"

typedef struct python python;

/* Starts nothing. `configured` is settings.python, or NULL. Python stops when `scope` closes. */
python *python_new(ingot_scope *scope, const char *project_directory, const char *configured);

/* Call before any plugin is loaded if Python may be needed, so that the interpreter's own
 * libraries come first. A failure is kept until Python is really asked for. */
void python_preload(python *self);

/* Each of these starts Python on first use. If `path` is a folder, this one loads from it the
 * loader of the managed source `name`. */
ingot_status python_load_materialization(python *self, ingot_scope *scope, const char *name,
                                         const char *path,
                                         const ingot_materialization **materialization);
ingot_status python_call(python *self, ingot_scope *scope, const char *module, const char *function,
                         const ingot_value *arguments, ingot_value **result);

/* Macros: the public functions of `files`, which are paths from the project's root. `context` has
 * `adapter_name`, `target_name` and `vars`. */
ingot_status python_load_macros(python *self, ingot_scope *scope, const ingot_names *files,
                                const ingot_value *context, ingot_names *names);
/* The items of `arguments` that have a `key` are passed by keyword. */
ingot_status python_call_macro(python *self, ingot_scope *scope, const char *name,
                               const ingot_values *arguments, const char **sql);
