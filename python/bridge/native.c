#include "native.h"

#include "names.h"
#include "request.h"
#include "values.h"

static const char open_handle[] = "ingot.ctx";
static const char closed_handle[] = "ingot.ctx (closed)";

/* What a handle points to, while its model runs. */
typedef struct session {
    ingot_ctx *ctx;
    staged_relations staged;
    unsigned long thread;
} session;

typedef struct exchange {
    session *owner;
    const request_handler *handler;
    PyObject *arguments;
    PyObject *reply;
} exchange;

PyObject *native_open_handle(ingot_ctx *ctx)
{
    session *self = INGOT_NEW(ctx->scope, session);
    *self = (session){ctx, {ingot_new_map(ctx->scope)}, PyThread_get_thread_ident()};
    PyObject *handle = PyCapsule_New(self, open_handle, NULL);
    if (handle != NULL) {
        /* The dialect outlives the model, so even a closed handle can quote. */
        PyCapsule_SetContext(handle, (void *)ctx->scope->dialect);
    }
    return handle;
}

void native_close_handle(PyObject *handle)
{
    PyCapsule_SetName(handle, closed_handle);
    Py_DECREF(handle);
}

static session *find_session(PyObject *handle)
{
    return PyCapsule_IsValid(handle, open_handle) ? PyCapsule_GetPointer(handle, open_handle)
                                                  : NULL;
}

static const request_handler *find_handler(const char *name)
{
    const request_handler *const tables[] = {model_handlers, relation_handlers};
    for (size_t i = 0; i < INGOT_COUNT(tables); i++) {
        for (const request_handler *handler = tables[i]; handler->name != NULL; handler++) {
            if (ingot_equal(handler->name, name)) {
                return handler;
            }
        }
    }
    return NULL;
}

/* Leaves the reply NULL after a failure, and also when a conversion has raised. */
static ingot_status answer(ingot_ctx *ctx, void *argument)
{
    exchange *self = argument;
    ingot_value *arguments = value_from_python(ctx->scope, self->arguments);
    if (arguments == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(names_check(ctx, arguments));
    request call = {ctx, &self->owner->staged, arguments};
    PyThreadState *released = PyEval_SaveThread();
    ingot_status status = self->handler->handle(&call);
    if (status == INGOT_OK && !self->handler->lasting) {
        /* ingot_scoped would do this next, with the GIL held. */
        status = ingot_flush(ctx->adapter);
    }
    PyEval_RestoreThread(released);
    INGOT_TRY(status);
    self->reply =
        Py_BuildValue("(ON)", Py_True,
                      call.rows != NULL ? rows_to_python(call.rows) : value_to_python(call.value));
    return INGOT_OK;
}

/* A failure goes to Python, which may recover from it, and so is taken off the scope. */
static PyObject *exchange_with_host(exchange *self)
{
    ingot_ctx *ctx = self->owner->ctx;
    const ingot_status status =
        self->handler->lasting ? answer(ctx, self) : ingot_scoped(ctx, answer, self);
    if (status == INGOT_OK || PyErr_Occurred() != NULL) {
        return self->reply;
    }
    Py_XDECREF(self->reply);
    PyObject *error = error_to_python(status, ctx->scope->error);
    ctx->scope->error = NULL;
    return Py_BuildValue("(ON)", Py_False, error);
}

static PyObject *native_request(__attribute__((unused)) PyObject *module, PyObject *positional)
{
    PyObject *handle = NULL;
    const char *name = NULL;
    exchange self = {0};
    if (!PyArg_ParseTuple(positional, "OsO!", &handle, &name, &PyDict_Type, &self.arguments)) {
        return NULL;
    }
    self.owner = find_session(handle);
    self.handler = find_handler(name);
    if (self.owner == NULL) {
        return PyErr_Format(PyExc_RuntimeError, "this ctx cannot be used: its model has ended");
    }
    if (self.owner->thread != PyThread_get_thread_ident()) {
        return PyErr_Format(PyExc_RuntimeError,
                            "this ctx cannot be used from another thread than its model's");
    }
    if (self.handler == NULL) {
        return PyErr_Format(PyExc_ValueError, "unknown request \"%s\"", name);
    }
    return exchange_with_host(&self);
}

/* The GIL is held throughout, so the model cannot end between the question and the raising. */
static PyObject *native_interrupt(__attribute__((unused)) PyObject *module, PyObject *positional)
{
    PyObject *handle = NULL;
    PyObject *exception = NULL;
    if (!PyArg_ParseTuple(positional, "OO", &handle, &exception)) {
        return NULL;
    }
    const session *running = find_session(handle);
    const bool cancelled = running != NULL && ingot_cancelled(running->ctx);
    if (cancelled) {
        PyThreadState_SetAsyncExc(running->thread, exception);
    }
    return PyBool_FromLong(cancelled);
}

static PyObject *native_redact(PyObject *lasting, PyObject *text)
{
    ingot_scope *scope = ingot_open_scope(PyCapsule_GetPointer(lasting, NULL));
    const ingot_value *value = value_from_python(scope, text);
    PyObject *masked = value == NULL || value->text == NULL
                           ? NULL
                           : text_to_python(ingot_redact(scope, value->text));
    ingot_close_scope(scope);
    return masked;
}

/* Text, or None for NULL, is written with `directive`. A list is written in brackets. */
static void append_quoted(ingot_buffer *sql, const char *directive, const ingot_value *value)
{
    if (value->type != INGOT_SEQUENCE) {
        ingot_append_sql(sql, directive, value->text);
        return;
    }
    ingot_append(sql, "(");
    for (size_t i = 0; i < value->items.count; i++) {
        ingot_append(sql, i == 0 ? "" : ", ");
        append_quoted(sql, directive, value->items.items[i]);
    }
    ingot_append(sql, ")");
}

/* It touches nothing of the model's, so any thread may call it. */
static PyObject *quote(PyObject *lasting, PyObject *handle, const char *directive, PyObject *object)
{
    ingot_scope *scope = ingot_open_scope(PyCapsule_GetPointer(lasting, NULL));
    scope->dialect = PyCapsule_GetContext(handle);
    const ingot_value *value = PyErr_Occurred() == NULL ? value_from_python(scope, object) : NULL;
    ingot_buffer sql = ingot_new_buffer(scope);
    if (value != NULL) {
        append_quoted(&sql, directive, value);
    }
    PyObject *quoted = value == NULL ? NULL : text_to_python(sql.text);
    ingot_close_scope(scope);
    return quoted;
}

static PyObject *native_quote_name(PyObject *lasting, PyObject *positional)
{
    PyObject *handle = NULL;
    PyObject *name = NULL;
    return PyArg_ParseTuple(positional, "OU;a name must be a str", &handle, &name)
               ? quote(lasting, handle, "%I", name)
               : NULL;
}

static PyObject *native_quote_text(PyObject *lasting, PyObject *positional)
{
    PyObject *handle = NULL;
    PyObject *text = NULL;
    return PyArg_ParseTuple(positional, "OO", &handle, &text) ? quote(lasting, handle, "%L", text)
                                                              : NULL;
}

static const PyMethodDef functions[] = {
    {"request", native_request, METH_VARARGS, NULL},
    {"interrupt", native_interrupt, METH_VARARGS, NULL},
    {"redact", native_redact, METH_O, NULL},
    {"quote_name", native_quote_name, METH_VARARGS, NULL},
    {"quote_text", native_quote_text, METH_VARARGS, NULL},
};

bool native_install(ingot_scope *scope)
{
    PyObject *module = PyImport_AddModule("ingot._native");
    PyObject *lasting = module == NULL ? NULL : PyCapsule_New(scope, NULL, NULL);
    bool installed = lasting != NULL;
    for (size_t i = 0; installed && i < INGOT_COUNT(functions); i++) {
        PyObject *function = PyCFunction_NewEx((PyMethodDef *)&functions[i], lasting, NULL);
        installed = PyModule_AddObjectRef(module, functions[i].ml_name, function) == 0;
        Py_XDECREF(function);
    }
    Py_XDECREF(lasting);
    return installed;
}
