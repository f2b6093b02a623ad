#include "plugin/python.h"

#include "base/file.h"
#include "plugin/python_interpreter.h"

typedef enum python_stage { PYTHON_UNTOUCHED, PYTHON_LOADED, PYTHON_STARTED } python_stage;

struct python {
    ingot_scope *scope; /* a scope of its own, which keeps the error if Python is unusable */
    const char *project_directory;
    const char *configured;
    python_stage stage;
    const char *executable;
    const ingot_language *language;
    void *runtime;
};

static void stop(void *argument)
{
    python *self = argument;
    if (self->stage == PYTHON_STARTED) {
        self->language->stop(self->runtime);
    }
    ingot_close_scope(self->scope);
}

python *python_new(ingot_scope *scope, const char *project_directory, const char *configured)
{
    python *self = INGOT_NEW(scope, python);
    self->scope = ingot_open_scope(scope);
    self->project_directory = ingot_copy(scope, project_directory);
    self->configured = ingot_copy(scope, configured);
    ingot_on_close(scope, stop, self);
    return self;
}

void python_preload(python *self)
{
    if (self->stage == PYTHON_UNTOUCHED && self->scope->error == NULL &&
        python_interpreter_load(self->scope, self->project_directory, self->configured,
                                &self->executable) == INGOT_OK) {
        self->stage = PYTHON_LOADED;
    }
}

/* The bridge is kept apart from the other plugins, since it loads only after libpython has. */
static ingot_status load_bridge(python *self, const char *folder)
{
    ingot_scope *scope = self->scope;
    const char *path = path_join(scope, folder, "python-bridge.so");
    if (!file_exists(path)) {
        ingot_fail(scope, "python_unsupported",
                   "the project needs Python, and this Ingot was built without it");
        ingot_detail(scope, "\"%s\" does not exist", path);
        return ingot_hint(scope, "install Python's headers (python3-dev), and build Ingot again");
    }
    registry *languages = registry_new(scope);
    component *bridge = NULL;
    INGOT_TRY(registry_load(languages, path));
    INGOT_TRY(
        registry_require(languages, scope, COMPONENT_LANGUAGE, "python", INGOT_NOWHERE, &bridge));
    self->language = bridge->descriptor;
    return INGOT_OK;
}

static ingot_status start(python *self)
{
    ingot_scope *scope = self->scope;
    const char *folder = path_join(scope, path_install_prefix(scope), "lib/ingot/python");
    INGOT_TRY(load_bridge(self, folder));

    ingot_value *environment = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, environment, "project_directory", self->project_directory);
    ingot_put_text(scope, environment, "executable", self->executable);
    ingot_put_text(scope, environment, "package_directory", folder);
    INGOT_TRY(self->language->start(scope, environment, &self->runtime));
    self->stage = PYTHON_STARTED;
    return INGOT_OK;
}

static ingot_status require(python *self, ingot_scope *scope)
{
    python_preload(self);
    if (self->stage == PYTHON_STARTED || (self->scope->error == NULL && start(self) == INGOT_OK)) {
        return INGOT_OK;
    }
    ingot_copy_error(scope, self->scope->error);
    return INGOT_FAILED;
}

ingot_status python_load_materialization(python *self, ingot_scope *scope, const char *name,
                                         const char *path,
                                         const ingot_materialization **materialization)
{
    INGOT_TRY(require(self, scope));
    return self->language->load_materialization(self->runtime, scope, name, path, materialization);
}

ingot_status python_call(python *self, ingot_scope *scope, const char *module, const char *function,
                         const ingot_value *arguments, ingot_value **result)
{
    INGOT_TRY(require(self, scope));
    return self->language->call(self->runtime, scope, module, function, arguments, result);
}

ingot_status python_load_macros(python *self, ingot_scope *scope, const ingot_names *files,
                                const ingot_value *context, ingot_names *names)
{
    ingot_value *arguments = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, arguments, "files", ingot_new_names(scope, files));
    ingot_put(scope, arguments, "context", context);
    ingot_value *result = NULL;
    INGOT_TRY(python_call(self, scope, "_macros", "load", arguments, &result));
    *names = ingot_get_names(scope, result, "names");
    return INGOT_OK;
}

ingot_status python_call_macro(python *self, ingot_scope *scope, const char *name,
                               const ingot_values *arguments, const char **sql)
{
    ingot_value *positional = ingot_new_value(scope, INGOT_SEQUENCE);
    ingot_value *keywords = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < arguments->count; i++) {
        ingot_value *list = arguments->items[i]->key == NULL ? positional : keywords;
        INGOT_PUSH(scope, list->items, arguments->items[i]);
    }
    ingot_value *call = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, call, "name", name);
    ingot_put(scope, call, "positional", positional);
    ingot_put(scope, call, "keywords", keywords);
    ingot_value *result = NULL;
    INGOT_TRY(python_call(self, scope, "_macros", "expand", call, &result));
    *sql = result->text;
    return INGOT_OK;
}
