/* Plain C functions, bound by their signatures. Any thread may call one once they are bound. */
#pragma once

#include "plugin/registry.h"

typedef struct native_functions native_functions;

/* Binds the project's [functions] table, which may be NULL, and those that plugins offer. */
ingot_status functions_bind(ingot_scope *scope, const char *project_directory,
                            const ingot_value *declared, const registry *plugins,
                            const native_functions **functions);
ingot_names functions_names(const native_functions *self);
/* Checks the count, types and ranges of the arguments. */
ingot_status functions_call(const native_functions *self, ingot_scope *scope, const char *name,
                            const ingot_values *arguments, ingot_value **result);
