/*
 * The Python language plugin. It starts the interpreter whose library the host has loaded, and
 * hands every call to the package `ingot`, which gives the API its shape.
 *
 * It uses only the limited API of 3.10, so one build runs on every later version. Between calls no
 * thread of the host holds the GIL.
 */
#include "native.h"
#include "values.h"

#include <locale.h>
#include <signal.h>

/* The stable ABI keeps these two, though headers deprecate them from 3.11 and drop them in 3.16.
 * What replaces them, PyConfig, has a layout that differs from version to version. */
extern int python_utf8_mode __asm__("Py_UTF8Mode") __attribute__((visibility("default")));
extern void python_set_program_name(const wchar_t *name) __asm__("Py_SetProgramName")
    __attribute__((visibility("default")));

typedef struct interpreter {
    PyThreadState *main_thread;
    PyObject *entry; /* the module ingot._entry */
} interpreter;

typedef struct python_materialization {
    const interpreter *python;
    int64_t key; /* by which the package knows it */
} python_materialization;

/* Takes over a reply of the package: (True, result) or (False, an error's fields). */
static ingot_status accept_reply(ingot_scope *scope, PyObject *reply, ingot_value **result)
{
    const ingot_value *pair = reply == NULL ? NULL : value_from_python(scope, reply);
    const ingot_status status = pair == NULL ? error_from_exception(scope) : INGOT_OK;
    Py_XDECREF(reply);
    if (pair == NULL) {
        return status;
    }
    *result = pair->items.items[1];
    return pair->items.items[0]->boolean ? INGOT_OK : error_from_value(scope, *result);
}

static ingot_status call(void *runtime, ingot_scope *scope, const char *module,
                         const char *function, const ingot_value *arguments, ingot_value **result)
{
    const interpreter *python = runtime;
    const PyGILState_STATE held = PyGILState_Ensure();
    PyObject *reply = PyObject_CallMethod(python->entry, "call", "ssN", module, function,
                                          value_to_python(arguments));
    const ingot_status status = accept_reply(scope, reply, result);
    PyGILState_Release(held);
    return status;
}

static ingot_status materialize(ingot_ctx *ctx)
{
    const python_materialization *self = ctx->data;
    INGOT_TRY(ingot_reserve_name(ctx));
    const PyGILState_STATE held = PyGILState_Ensure();
    PyObject *handle = native_open_handle(ctx);
    PyObject *reply = NULL;
    if (handle != NULL) {
        reply = PyObject_CallMethod(self->python->entry, "materialize", "LO", (long long)self->key,
                                    handle);
        native_close_handle(handle);
    }
    const bool escaped = reply == NULL;
    ingot_value *result = NULL;
    const ingot_status status = accept_reply(ctx->scope, reply, &result);
    PyGILState_Release(held);

    /* An interruption can land anywhere, the package's own handling of errors included. */
    if (escaped && ingot_cancelled(ctx)) {
        return ingot_pause(ctx->adapter, 0);
    }
    return status;
}

static const ingot_option *read_options(ingot_scope *scope, const ingot_value *declared)
{
    const size_t count = declared->items.count;
    ingot_option *options = ingot_allocate(scope, (count + 1) * sizeof *options);
    for (size_t i = 0; i < count; i++) {
        const ingot_value *option = declared->items.items[i];
        options[i] = (ingot_option)INGOT_OPTION(
            ingot_get_text(option, "name", ""), (int32_t)ingot_get_integer(option, "type", 0),
            .help = ingot_get_text(option, "help", ""),
            .fallback = ingot_get_text(option, "default", NULL),
            .choices = ingot_get_text(option, "choices", NULL),
            .required = ingot_get_boolean(option, "required", false));
    }
    options[count] = (ingot_option)INGOT_END_OF_OPTIONS;
    return options;
}

static ingot_status load_materialization(void *runtime, ingot_scope *scope, const char *name,
                                         const char *path,
                                         const ingot_materialization **materialization)
{
    ingot_value *arguments = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, arguments, "name", name);
    ingot_put_text(scope, arguments, "path", path);
    ingot_value *loaded = NULL;
    INGOT_TRY(call(runtime, scope, "_materializations", "load", arguments, &loaded));

    python_materialization *self = INGOT_NEW(scope, python_materialization);
    *self = (python_materialization){runtime, ingot_get_integer(loaded, "key", 0)};
    *materialization = INGOT_MAKE(
        scope, ingot_materialization, .name = ingot_copy(scope, name),
        .summary = ingot_get_text(loaded, "summary", ""),
        .options = read_options(scope, ingot_get(loaded, "options")),
        .traits = INGOT_TAKES_PLACEHOLDERS |
                  (ingot_get_boolean(loaded, "accumulates", false) ? INGOT_ACCUMULATES : 0),
        .needs = INGOT_CAN_QUERY, .data = self,
        .sample_header = ingot_get_text(loaded, "sample_header", NULL), .materialize = materialize);
    return INGOT_OK;
}

/* Python adopts the user's LC_CTYPE for the whole process. In a Turkish one, the host could no
 * longer match keywords in any letter case. */
static void use_plain_characters(void)
{
    if (setlocale(LC_CTYPE, "C.UTF-8") == NULL) {
        setlocale(LC_CTYPE, "C");
    }
}

/* Python takes SIGINT when its signal module is first imported, so that is done here and undone. */
static void initialize(ingot_scope *scope, const char *executable)
{
    python_utf8_mode = 1;
    /* Until it has started, some versions decode by the locale whatever that mode says. */
    use_plain_characters();
    wchar_t *decoded = Py_DecodeLocale(executable, NULL);
    if (decoded != NULL) {
        const size_t size = (wcslen(decoded) + 1) * sizeof *decoded;
        python_set_program_name(memcpy(ingot_allocate(scope, size), decoded, size));
    }
    struct sigaction interrupt;
    sigaction(SIGINT, NULL, &interrupt);
    Py_InitializeEx(0);
    use_plain_characters();
    PyGC_Disable(); /* until the package has started */
    Py_XDECREF(PyImport_ImportModule("_signal"));
    sigaction(SIGINT, &interrupt, NULL);
    PyErr_Clear();
}

/* The package that came with the program goes first: one installed for an editor may differ. */
static PyObject *import_entry(ingot_scope *scope, const ingot_value *environment)
{
    PyObject *folder = value_to_python(ingot_get(environment, "package_directory"));
    const bool ready = folder != NULL && PyList_Insert(PySys_GetObject("path"), 0, folder) == 0 &&
                       native_install(scope);
    Py_XDECREF(folder);
    return ready ? PyImport_ImportModule("ingot._entry") : NULL;
}

static void stop(void *runtime)
{
    interpreter *python = runtime;
    PyEval_RestoreThread(python->main_thread);
    Py_CLEAR(python->entry);
    Py_FinalizeEx();
}

static ingot_status start(ingot_scope *scope, const ingot_value *environment, void **runtime)
{
    interpreter *python = INGOT_NEW(scope, interpreter);
    initialize(scope, ingot_get_text(environment, "executable", "python3"));
    python->entry = import_entry(scope, environment);
    ingot_status status = python->entry == NULL ? error_from_exception(scope) : INGOT_OK;
    python->main_thread = PyEval_SaveThread();

    ingot_value *result = NULL;
    if (status == INGOT_OK) {
        status = call(python, scope, "_entry", "start", environment, &result);
    }
    if (status != INGOT_OK) {
        stop(python);
        return ingot_hint(scope, "the package in \"%s\" may be damaged: install Ingot again",
                          ingot_get_text(environment, "package_directory", ""));
    }
    *runtime = python;
    return INGOT_OK;
}

static const ingot_language python_language = {
    .size = sizeof python_language,
    .name = "python",
    .start = start,
    .stop = stop,
    .load_materialization = load_materialization,
    .call = call,
};

static const ingot_language *const languages[] = {&python_language, NULL};

INGOT_PLUGIN(.name = "python", .version = INGOT_VERSION, .languages = languages)
