#include "plugin/functions.h"

#include <dlfcn.h>
#include <ffi.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "plugin/functions_signature.h"

typedef struct native_function {
    const char *name;
    const char *origin; /* the file that offers it */
    signature signature;
    ffi_cif interface;
    void (*address)(void);
    void (*free_text)(void *text);
} native_function;

struct native_functions {
    ingot_scope *scope;
    ingot_names names;
    ingot_map *by_name;
};

/* One argument or result. libffi widens a small integer result to a whole register. */
typedef union slot {
    bool boolean;
    int32_t int32;
    int64_t int64;
    double real;
    const char *text;
    ffi_sarg widened;
} slot;

static ffi_type *const machine_types[] = {
    [NATIVE_BOOL] = &ffi_type_uint8,   [NATIVE_INT32] = &ffi_type_sint32,
    [NATIVE_INT64] = &ffi_type_sint64, [NATIVE_DOUBLE] = &ffi_type_double,
    [NATIVE_TEXT] = &ffi_type_pointer,
};

/* Binding */

static ingot_status prepare(ingot_scope *scope, native_function *function, const char *text)
{
    const signature *declared = &function->signature;
    INGOT_TRY(signature_parse(scope, function->name, text, &function->signature));
    if (function->free_text != NULL && declared->result != NATIVE_TEXT) {
        ingot_fail(scope, "invalid_signature", "function \"%s\" has `free` but returns no text",
                   function->name);
        return ingot_hint(scope, "remove `free`, or correct the signature");
    }
    ffi_type **types = ingot_allocate(scope, declared->parameters.count * sizeof(ffi_type *));
    for (size_t i = 0; i < declared->parameters.count; i++) {
        types[i] = machine_types[declared->parameters.items[i]];
    }
    if (ffi_prep_cif(&function->interface, FFI_DEFAULT_ABI, (unsigned)declared->parameters.count,
                     machine_types[declared->result], types) != FFI_OK) {
        return ingot_fail(scope, "invalid_signature", "this machine cannot call function \"%s\"",
                          function->name);
    }
    return INGOT_OK;
}

static ingot_status add(native_functions *self, native_function *function)
{
    const native_function *other = ingot_map_get(self->scope, self->by_name, function->name);
    if (other != NULL) {
        ingot_fail(self->scope, "duplicate_name", "function \"%s\" is offered twice",
                   function->name);
        ingot_detail(self->scope, "by \"%s\" and by \"%s\"", other->origin, function->origin);
        return ingot_hint(self->scope, "rename or remove one of them");
    }
    ingot_map_put(self->scope, self->by_name, function->name, function);
    INGOT_PUSH(self->scope, self->names, function->name);
    return INGOT_OK;
}

static ingot_status bind_offered(native_functions *self, const component *provided)
{
    const ingot_native_function *descriptor = provided->descriptor;
    native_function *function = INGOT_NEW(self->scope, native_function);
    *function = (native_function){.name = provided->name,
                                  .origin = provided->file,
                                  .address = descriptor->address,
                                  .free_text = descriptor->free_text};
    if (prepare(self->scope, function, descriptor->signature) == INGOT_OK) {
        return add(self, function);
    }
    return ingot_detail(self->scope, "it is offered by \"%s\"", provided->file);
}

static ingot_status check_keys(ingot_scope *scope, const ingot_value *entry)
{
    const ingot_names known = text_split(scope, "library symbol signature free", ' ');
    for (size_t i = 0; i < entry->items.count; i++) {
        const ingot_value *item = entry->items.items[i];
        if (!ingot_contains(&known, item->key)) {
            ingot_fail_at(scope, item->key_place, "unknown_key",
                          "unknown key \"%s\" for function \"%s\"", item->key, entry->key);
            return ingot_suggest(scope, item->key == NULL ? "" : item->key, &known);
        }
    }
    if (ingot_get_text(entry, "library", "")[0] == '\0' ||
        ingot_get_text(entry, "signature", NULL) == NULL) {
        ingot_fail(scope, "missing_option", "function \"%s\" needs `library` and `signature`",
                   entry->key);
        return ingot_hint(scope,
                          "as in: library = \"libm.so.6\", signature = \"(double) -> double\"");
    }
    return INGOT_OK;
}

static ingot_status find_symbol(ingot_scope *scope, void *library, const ingot_value *entry,
                                const char *key, void **address)
{
    const char *symbol = ingot_get_text(entry, key, entry->key);
    *address = dlsym(library, symbol);
    if (*address == NULL) {
        ingot_fail_at(scope, ingot_place_of(entry, key), "missing_symbol",
                      "library \"%s\" has no symbol \"%s\"", ingot_get_text(entry, "library", ""),
                      symbol);
        return ingot_hint(scope, "`nm -D` lists what it exports; C++ needs extern \"C\"");
    }
    return INGOT_OK;
}

/* The library stays loaded until the process ends, as a plugin does. */
static ingot_status bind_declared(native_functions *self, const char *root,
                                  const ingot_value *entry)
{
    ingot_scope *scope = self->scope;
    INGOT_TRY(check_keys(scope, entry));
    const char *name = ingot_get_text(entry, "library", "");
    void *library = dlopen(strchr(name, '/') == NULL ? name : path_join(scope, root, name),
                           RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
        ingot_fail_at(scope, ingot_place_of(entry, "library"), "invalid_library",
                      "cannot load the library \"%s\" of function \"%s\"", name, entry->key);
        ingot_detail(scope, "%s", dlerror());
        return ingot_hint(scope, "a path with a slash starts at the project's root, and a bare "
                                 "name is left to the system's loader");
    }
    void *address = NULL;
    void *free_text = NULL;
    INGOT_TRY(find_symbol(scope, library, entry, "symbol", &address));
    if (ingot_get(entry, "free") != NULL) {
        INGOT_TRY(find_symbol(scope, library, entry, "free", &free_text));
    }
    native_function *function = INGOT_NEW(scope, native_function);
    *function = (native_function){.name = entry->key,
                                  .origin = name,
                                  .address = (void (*)(void))address,
                                  .free_text = (void (*)(void *))free_text};
    INGOT_TRY(error_locate(scope, prepare(scope, function, ingot_get_text(entry, "signature", "")),
                           ingot_place_of(entry, "signature")));
    return add(self, function);
}

ingot_status functions_bind(ingot_scope *scope, const char *project_directory,
                            const ingot_value *declared, const registry *plugins,
                            const native_functions **functions)
{
    native_functions *self = INGOT_NEW(scope, native_functions);
    *self = (native_functions){.scope = scope, .by_name = ingot_new_map(scope)};
    *functions = self;
    for (size_t i = 0; plugins != NULL && i < plugins->components.count; i++) {
        if (plugins->components.items[i]->kind == COMPONENT_FUNCTION) {
            INGOT_TRY(bind_offered(self, plugins->components.items[i]));
        }
    }
    for (size_t i = 0; declared != NULL && i < declared->items.count; i++) {
        const ingot_value *entry = declared->items.items[i];
        INGOT_TRY(error_locate(scope, bind_declared(self, project_directory, entry),
                               entry->key_place.file != NULL ? entry->key_place : entry->place));
    }
    return INGOT_OK;
}

ingot_names functions_names(const native_functions *self)
{
    return (ingot_names){self->names.items, self->names.count, self->names.count};
}

/* Calling */

static bool fill_slot(native_type type, const ingot_value *value, slot *argument)
{
    switch (type) {
    case NATIVE_BOOL:
        argument->boolean = value->boolean;
        return value->type == INGOT_BOOLEAN;
    case NATIVE_INT32:
        argument->int32 = (int32_t)value->integer;
        return value->type == INGOT_INTEGER && value->integer == argument->int32;
    case NATIVE_INT64:
        argument->int64 = value->integer;
        return value->type == INGOT_INTEGER;
    case NATIVE_DOUBLE:
        argument->real = value->real;
        return value->type == INGOT_INTEGER || value->type == INGOT_REAL;
    case NATIVE_TEXT:
        argument->text = value->text;
        return value->type == INGOT_TEXT;
    }
    return false;
}

static ingot_status hint_signature(ingot_scope *scope, const native_function *function)
{
    return ingot_hint(scope, "its signature is %s", function->signature.text);
}

static ingot_status refuse_argument(ingot_scope *scope, const native_function *function,
                                    size_t index, const ingot_value *value)
{
    const native_type type = function->signature.parameters.items[index];
    const bool is_whole =
        value->type == INGOT_INTEGER || (value->type == INGOT_REAL && value->text != NULL &&
                                         value->text[strspn(value->text, "+-0123456789")] == '\0');
    const bool overflows = is_whole && (type == NATIVE_INT32 || type == NATIVE_INT64);
    ingot_fail_at(scope, value->place, "invalid_argument",
                  overflows ? "argument %zu of function \"%s\" is out of range for %s: %s"
                            : "argument %zu of function \"%s\" must be %s, not %s",
                  index + 1, function->name, native_type_name(type), ingot_to_json(scope, value));
    return hint_signature(scope, function);
}

/* The number's text has the fewest digits that read back as the same number. */
static ingot_value *new_real(ingot_scope *scope, double real)
{
    ingot_value *value = ingot_new_value(scope, INGOT_REAL);
    value->real = real;
    if (!isfinite(real)) {
        value->text = isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity";
        return value;
    }
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        value->text = ingot_format(scope, "%.*g", digits, real);
        if (strtod(value->text, NULL) == real) {
            break;
        }
    }
    if (strpbrk(value->text, ".e") == NULL) {
        value->text = ingot_format(scope, "%s.0", value->text);
    }
    return value;
}

static ingot_value *read_slot(ingot_scope *scope, native_type type, const slot *result)
{
    switch (type) {
    case NATIVE_BOOL:
        return ingot_new_boolean(scope, (uint8_t)result->widened != 0);
    case NATIVE_INT32:
        return ingot_new_integer(scope, (int32_t)result->widened);
    case NATIVE_INT64:
        return ingot_new_integer(scope, result->int64);
    case NATIVE_DOUBLE:
        return new_real(scope, result->real);
    case NATIVE_TEXT:
        break;
    }
    return ingot_new_text(scope, result->text);
}

ingot_status functions_call(const native_functions *self, ingot_scope *scope, const char *name,
                            const ingot_values *arguments, ingot_value **result)
{
    native_function *function = ingot_map_get(scope, self->by_name, name);
    if (function == NULL) {
        ingot_fail(scope, "unknown_function", "unknown native function \"%s\"", name);
        ingot_hint(scope, "declare it under [functions.%s] in ingot.toml", name);
        return ingot_suggest(scope, name, &self->names);
    }
    const signature *declared = &function->signature;
    const size_t count = declared->parameters.count;
    if (arguments->count != count) {
        ingot_fail(scope, "invalid_argument", "function \"%s\" takes %s, not %zu", name,
                   text_plural(scope, (int64_t)count, "argument"), arguments->count);
        return hint_signature(scope, function);
    }
    slot *slots = ingot_allocate(scope, count * sizeof *slots);
    void **pointers = ingot_allocate(scope, count * sizeof *pointers);
    for (size_t i = 0; i < count; i++) {
        const ingot_value *argument = arguments->items[i];
        if (argument->key != NULL) {
            ingot_fail(scope, "invalid_argument", "function \"%s\" takes no keyword \"%s\"", name,
                       argument->key);
            return ingot_hint(scope, "pass a native function's arguments by position");
        }
        if (!fill_slot(declared->parameters.items[i], argument, &slots[i])) {
            return refuse_argument(scope, function, i, argument);
        }
        pointers[i] = &slots[i];
    }
    slot returned = {0};
    ffi_call(&function->interface, function->address, &returned, pointers);
    *result = read_slot(scope, declared->result, &returned);
    if (function->free_text != NULL && returned.text != NULL) {
        function->free_text((void *)returned.text);
    }
    return INGOT_OK;
}
