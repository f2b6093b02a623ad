/*
 * The one header that a plugin includes.
 *
 * A plugin is a shared object that exports one symbol, which INGOT_PLUGIN defines:
 *
 *     static const ingot_materialization *const materializations[] = {&mine, NULL};
 *     INGOT_PLUGIN(.name = "mine", .materializations = materializations)
 *
 * It links to nothing of Ingot's: the host's functions arrive in tables, inside the structs that it
 * is handed. A plugin loads in any host of the same major version and at least its minor; toolkit.h
 * has the rules that keep it working there. It is loaded once, on the main thread, and stays.
 */
#ifndef INGOT_PLUGIN_H
#define INGOT_PLUGIN_H

#include <ingot/adapter.h>
#include <ingot/capture.h>
#include <ingot/changes.h>
#include <ingot/cursors.h>
#include <ingot/files.h>
#include <ingot/language.h>
#include <ingot/materialization.h>
#include <ingot/writes.h>

#define INGOT_ABI_MAJOR 1
#define INGOT_ABI_MINOR 1

/* A plain C function, offered as if the project had listed it under [functions]. Several threads
 * may call it at once. Text that it is given lives for the call. */
typedef struct ingot_native_function {
    size_t size;
    const char *name;
    const char *signature; /* such as "(int32, int32) -> text" */
    void (*address)(void);
    void (*free_text)(void *text); /* NULL if returned text is not owned */
} ingot_native_function;

/* Each list ends with NULL, or is NULL. All of it must live as long as the process. */
typedef struct ingot_plugin {
    size_t size;
    uint32_t abi_major;
    uint32_t abi_minor;
    const char *name;
    const char *version; /* its own, for `ingot plugin describe`; may be NULL */
    const ingot_materialization *const *materializations;
    const ingot_adapter *const *adapters;
    const ingot_language *const *languages;
    const ingot_native_function *const *functions;
} ingot_plugin;

#define INGOT_PLUGIN_SYMBOL "ingot_plugin_descriptor"

__attribute__((visibility("default"))) const ingot_plugin *ingot_plugin_descriptor(void);

#define INGOT_PLUGIN(...)                                                                          \
    const ingot_plugin *ingot_plugin_descriptor(void)                                              \
    {                                                                                              \
        static const ingot_plugin descriptor = {.size = sizeof(ingot_plugin),                      \
                                                .abi_major = INGOT_ABI_MAJOR,                      \
                                                .abi_minor = INGOT_ABI_MINOR,                      \
                                                __VA_ARGS__};                                      \
        return &descriptor;                                                                        \
    }

#endif
