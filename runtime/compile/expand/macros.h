/* `@name(arguments)`: reads the call, and runs the native function or Python macro of that name. */
#pragma once

#include "compile/compiled.h"
#include "sql/place.h"

/* Start with the first four fields set. Python starts only when a call needs it. */
typedef struct macros {
    ingot_scope *scope;
    const compile_request *request;
    const compiled_project *compiled;
    substitution *values;

    bool loaded;
    ingot_error *failure; /* of loading */
    ingot_names python_names;
} macros;

/* The length of the name at `at`, if it is made of letters, digits and underscores. */
size_t macros_name_length(const char *at);

/* If `at` starts `@name(` or `@py.name(`, the name; otherwise NULL. */
const char *macros_called_name(ingot_scope *scope, const char *at);
bool macros_exist(macros *self, const char *name);

typedef struct macro_call {
    const char *at; /* in: the "@"; out: just after the call, or wherever it failed */
    place_tracker places;
    const ingot_map *audit_arguments; /* what `@name` may stand for in its arguments, or NULL */
    bool dry_run;                     /* the call is only checked, and gives NULL */
    size_t added;                     /* out: the bytes that vars added to its arguments */
} macro_call;

ingot_status macros_expand(macros *self, macro_call *call, const char **sql);
