/*
 * Languages: plugins that run a project's own code. The Python bridge is one.
 *
 * The host loads a language only when a macro or a selected model needs it. It gives files to one
 * language alone, "python"; another is listed, and never started.
 *
 * Ownership: results and errors go to the given scope; an error has its place in the user's file.
 *
 * Threads: everything here is called on the main thread. The `materialize` of a loaded
 * materialization is called on workers.
 */
#ifndef INGOT_LANGUAGE_H
#define INGOT_LANGUAGE_H

#include <ingot/materialization.h>

typedef struct ingot_language {
    size_t size;
    const char *name;

    /* `environment` has `project_directory`, `executable` and `package_directory`. */
    ingot_status (*start)(ingot_scope *scope, const ingot_value *environment, void **runtime);
    void (*stop)(void *runtime);

    /* The materialization that a file defines. It lives as long as `scope`. */
    ingot_status (*load_materialization)(void *runtime, ingot_scope *scope, const char *name,
                                         const char *path,
                                         const ingot_materialization **materialization);

    /* Calls `function` of a module in the language's own support package, with the entries of
     * `arguments` as keywords. Macros and the readers of other tools' projects are built on it. */
    ingot_status (*call)(void *runtime, ingot_scope *scope, const char *module,
                         const char *function, const ingot_value *arguments, ingot_value **result);
} ingot_language;

#endif
