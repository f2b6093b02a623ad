/* Finds and loads plugins, and looks up their components: materializations, adapters, languages and
 * functions. Only the main thread may use it until loading is done. */
#pragma once

#include <ingot/plugin.h>

typedef enum component_kind {
    COMPONENT_MATERIALIZATION,
    COMPONENT_ADAPTER,
    COMPONENT_LANGUAGE,
    COMPONENT_FUNCTION,
} component_kind;

typedef struct component {
    component_kind kind;
    const char *name;
    const char *file;
    const char *version; /* of the plugin; may be NULL */
    /* A copy of the plugin's descriptor at this host's size, with what it lacks zeroed. NULL for a
     * Python materialization until python_load_materialization has read its file. */
    const void *descriptor;
    bool is_built_in;
} component;

typedef struct registry {
    ingot_scope *scope;
    INGOT_LIST(component *) components;
} registry;

registry *registry_new(ingot_scope *scope);

/* Loads the shared objects beside the program, in `folders` and in INGOT_PLUGIN_PATH. */
ingot_status registry_discover(registry *self, const ingot_names *folders);
/* Loads one shared object. It stays loaded until the process ends. */
ingot_status registry_load(registry *self, const char *path);
/* Fails if the name is taken, and shows both files. */
ingot_status registry_add(registry *self, component_kind kind, const char *name, const char *file,
                          const void *descriptor);

component *registry_find(const registry *self, component_kind kind, const char *name);
/* As registry_find, but an unknown name is an error at `place` with the nearest spelling. */
ingot_status registry_require(const registry *self, ingot_scope *scope, component_kind kind,
                              const char *name, ingot_place place, component **found);
const char *component_kind_name(component_kind kind);
