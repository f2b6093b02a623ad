#include "plugin/registry.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/full_size.h"
#include "base/signals.h"
#include "base/text.h"
#include "plugin/descriptors.h"

typedef const ingot_plugin *(*descriptor_function)(void);

/* How every descriptor starts. */
typedef struct descriptor_head {
    size_t size;
    const char *name;
} descriptor_head;

static const struct {
    const char *name;
    size_t descriptor_size;
} kinds[] = {
    [COMPONENT_MATERIALIZATION] = {"materialization", sizeof(ingot_materialization)},
    [COMPONENT_ADAPTER] = {"adapter", sizeof(ingot_adapter)},
    [COMPONENT_LANGUAGE] = {"language", sizeof(ingot_language)},
    [COMPONENT_FUNCTION] = {"function", sizeof(ingot_native_function)},
};

const char *component_kind_name(component_kind kind)
{
    return kinds[kind].name;
}

registry *registry_new(ingot_scope *scope)
{
    registry *self = INGOT_NEW(scope, registry);
    self->scope = scope;
    return self;
}

component *registry_find(const registry *self, component_kind kind, const char *name)
{
    for (size_t i = 0; i < self->components.count; i++) {
        component *candidate = self->components.items[i];
        if (candidate->kind == kind && strcmp(candidate->name, name) == 0) {
            return candidate;
        }
    }
    return NULL;
}

ingot_status registry_require(const registry *self, ingot_scope *scope, component_kind kind,
                              const char *name, ingot_place place, component **found)
{
    *found = registry_find(self, kind, name);
    if (*found != NULL) {
        return INGOT_OK;
    }
    ingot_names known = {0};
    for (size_t i = 0; i < self->components.count; i++) {
        if (self->components.items[i]->kind == kind) {
            INGOT_PUSH(scope, known, self->components.items[i]->name);
        }
    }
    ingot_fail_at(scope, place, ingot_format(scope, "unknown_%s", kinds[kind].name),
                  "unknown %s \"%s\"", kinds[kind].name, name);
    ingot_hint(scope, "add the folder of its plugin to settings.plugin_paths");
    return ingot_suggest(scope, name, &known);
}

ingot_status registry_add(registry *self, component_kind kind, const char *name, const char *file,
                          const void *descriptor)
{
    ingot_scope *scope = self->scope;
    const component *taken = registry_find(self, kind, name);
    if (taken != NULL) {
        ingot_fail(scope, "duplicate_plugin", "%s \"%s\" is offered twice", kinds[kind].name, name);
        ingot_detail(scope, "by %s\nand by %s", taken->file, file);
        return ingot_hint(scope, "rename or remove one of them");
    }
    component *added = INGOT_NEW(scope, component);
    *added = (component){.kind = kind, .name = name, .file = file, .descriptor = descriptor};
    INGOT_PUSH(scope, self->components, added);
    return INGOT_OK;
}

static ingot_status add_components(registry *self, component_kind kind, const char *path,
                                   const ingot_plugin *plugin, const void *list)
{
    ingot_scope *scope = self->scope;
    for (const void *const *item = list; item != NULL && *item != NULL; item++) {
        const descriptor_head *copy = ingot_clone_struct(scope, *item, kinds[kind].descriptor_size);
        const char *flaw = copy->name == NULL ? "has no `size` or no `name`"
                                              : descriptor_find_flaw(scope, kind, copy);
        if (flaw != NULL) {
            ingot_fail(scope, "invalid_plugin", "plugin \"%s\" offers an incomplete %s", path,
                       kinds[kind].name);
            ingot_detail(scope, "%s %s", copy->name != NULL ? copy->name : "it", flaw);
            return ingot_hint(scope, "correct its descriptor, and build the plugin again");
        }
        const void *descriptor = copy;
        if (kind == COMPONENT_ADAPTER) {
            descriptor = FULL_SIZE(scope, (const ingot_adapter *)descriptor);
        }
        INGOT_TRY(registry_add(self, kind, copy->name, path, descriptor));
        registry_find(self, kind, copy->name)->version = plugin->version;
    }
    return INGOT_OK;
}

static ingot_status read_descriptor(ingot_scope *scope, const char *path,
                                    const ingot_plugin **plugin)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
        ingot_fail(scope, "invalid_plugin", "cannot load plugin \"%s\"", path);
        ingot_detail(scope, "%s", dlerror());
        return ingot_hint(scope, "build it with ingot_add_plugin() and install the libraries that "
                                 "it needs, or move it out of the plugin folder");
    }
    const descriptor_function describe = (descriptor_function)dlsym(library, INGOT_PLUGIN_SYMBOL);
    *plugin = describe == NULL ? NULL : describe();
    if (*plugin == NULL) {
        ingot_fail(scope, "invalid_plugin", "\"%s\" is not a plugin: it has no symbol %s", path,
                   INGOT_PLUGIN_SYMBOL);
        return ingot_hint(scope, "add INGOT_PLUGIN(...) to its source, or move it out of the "
                                 "plugin folder");
    }
    if ((*plugin)->abi_major != INGOT_ABI_MAJOR || (*plugin)->abi_minor > INGOT_ABI_MINOR) {
        ingot_fail(scope, "incompatible_plugin",
                   "plugin \"%s\" was built for ABI %u.%u, and this Ingot has ABI %d.%d", path,
                   (*plugin)->abi_major, (*plugin)->abi_minor, INGOT_ABI_MAJOR, INGOT_ABI_MINOR);
        return ingot_hint(scope, "rebuild the plugin against this Ingot's headers, or install the "
                                 "Ingot that it was built for");
    }
    return INGOT_OK;
}

ingot_status registry_load(registry *self, const char *path)
{
    const ingot_plugin *plugin = NULL;
    signals_set_crash_message(
        ingot_format(self->scope, "error: plugin %s crashed while it was being loaded\n", path));
    const ingot_status status = read_descriptor(self->scope, path, &plugin);
    signals_set_crash_message(NULL);
    INGOT_TRY(status);

    plugin = INGOT_CLONE(self->scope, ingot_plugin, plugin);
    INGOT_TRY(
        add_components(self, COMPONENT_MATERIALIZATION, path, plugin, plugin->materializations));
    INGOT_TRY(add_components(self, COMPONENT_ADAPTER, path, plugin, plugin->adapters));
    INGOT_TRY(add_components(self, COMPONENT_LANGUAGE, path, plugin, plugin->languages));
    return add_components(self, COMPONENT_FUNCTION, path, plugin, plugin->functions);
}

/* `seen` has the real paths of the folders already loaded, since one may be named twice. */
static ingot_status load_folder(registry *self, const char *named, ingot_names *seen)
{
    ingot_scope *scope = self->scope;
    char *resolved = realpath(named, NULL);
    const char *folder = ingot_copy(scope, resolved);
    free(resolved);
    if (folder == NULL || ingot_contains(seen, folder)) {
        return INGOT_OK;
    }
    INGOT_PUSH(scope, *seen, folder);

    ingot_names files = {0};
    INGOT_TRY(file_list(scope, folder, "", ".so", false, &files));
    for (size_t i = 0; i < files.count; i++) {
        INGOT_TRY(registry_load(self, path_join(scope, folder, files.items[i])));
    }
    return INGOT_OK;
}

ingot_status registry_discover(registry *self, const ingot_names *folders)
{
    ingot_scope *scope = self->scope;
    const ingot_names from_environment = text_split(scope, getenv("INGOT_PLUGIN_PATH"), ':');
    const char *built_in = path_join(scope, path_install_prefix(scope), "lib/ingot/plugins");
    ingot_names seen = {0};

    const size_t earlier = self->components.count;
    INGOT_TRY(load_folder(self, built_in, &seen));
    for (size_t i = earlier; i < self->components.count; i++) {
        self->components.items[i]->is_built_in = true;
    }
    for (size_t i = 0; i < folders->count; i++) {
        INGOT_TRY(load_folder(self, folders->items[i], &seen));
    }
    for (size_t i = 0; i < from_environment.count; i++) {
        INGOT_TRY(load_folder(self, from_environment.items[i], &seen));
    }
    return INGOT_OK;
}
