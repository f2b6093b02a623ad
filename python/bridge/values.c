#include "values.h"

enum { DEEPEST_NESTING = 64 };

/* Text that is not UTF-8, such as a file's name, passes through Python unchanged. */
static const char undecodable[] = "surrogateescape";

static PyObject *text_of_nul(void)
{
    return PyUnicode_DecodeUTF8(INGOT_NUL, (Py_ssize_t)strlen(INGOT_NUL), undecodable);
}

PyObject *text_to_python(const char *text)
{
    if (text == NULL) {
        return Py_NewRef(Py_None);
    }
    PyObject *decoded = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), undecodable);
    if (decoded != NULL && strstr(text, INGOT_NUL) != NULL) {
        PyObject *escaped = decoded;
        decoded = PyObject_CallMethod(escaped, "replace", "NC", text_of_nul(), 0);
        Py_DECREF(escaped);
    }
    return decoded;
}

/* Takes over `item`, which may be the NULL of a failure. On a failure the container goes too. */
static PyObject *add_item(PyObject *container, const char *key, PyObject *item)
{
    const bool added = item != NULL && (key != NULL ? PyDict_SetItemString(container, key, item)
                                                    : PyList_Append(container, item)) == 0;
    Py_XDECREF(item);
    if (!added) {
        Py_CLEAR(container);
    }
    return container;
}

static PyObject *items_to_python(const ingot_values *items, bool keyed)
{
    PyObject *container = keyed ? PyDict_New() : PyList_New(0);
    for (size_t i = 0; container != NULL && i < items->count; i++) {
        const char *key = items->items[i]->key != NULL ? items->items[i]->key : "";
        container = add_item(container, keyed ? key : NULL, value_to_python(items->items[i]));
    }
    return container;
}

static PyObject *real_to_python(const ingot_value *value)
{
    const char *text = value->text;
    const bool is_whole = text != NULL && text[strspn(text, "+-0123456789")] == '\0';
    return is_whole ? PyLong_FromString(text, NULL, 10) : PyFloat_FromDouble(value->real);
}

PyObject *value_to_python(const ingot_value *value)
{
    switch (value == NULL ? INGOT_NULL : value->type) {
    case INGOT_BOOLEAN:
        return PyBool_FromLong(value->boolean);
    case INGOT_INTEGER:
        return PyLong_FromLongLong(value->integer);
    case INGOT_REAL:
        return real_to_python(value);
    case INGOT_TEXT:
        return text_to_python(value->text);
    case INGOT_SEQUENCE:
    case INGOT_MAPPING:
        return items_to_python(&value->items, value->type == INGOT_MAPPING);
    case INGOT_CALL:
        return Py_BuildValue(
            "{sN}", value->text,
            items_to_python(&value->items,
                            value->items.count > 0 && value->items.items[0]->key != NULL));
    default:
        return Py_NewRef(Py_None);
    }
}

PyObject *rows_to_python(const ingot_rows *rows)
{
    PyObject *columns = PyList_New(0);
    for (size_t i = 0; columns != NULL && i < rows->columns.count; i++) {
        const ingot_column *column = rows->columns.items[i];
        columns = add_item(columns, NULL,
                           Py_BuildValue("(Nii)", text_to_python(column->name), column->family,
                                         column->element_family));
    }
    PyObject *table = columns == NULL ? NULL : PyList_New(0);
    for (size_t row = 0; table != NULL && row < rows->count; row++) {
        PyObject *cells = PyList_New(0);
        for (size_t i = 0; cells != NULL && i < rows->columns.count; i++) {
            cells = add_item(cells, NULL, text_to_python(ingot_cell(rows, row, i)));
        }
        table = add_item(table, NULL, cells);
    }
    return Py_BuildValue("(NNL)", columns, table, (long long)rows->affected);
}

PyObject *error_to_python(ingot_status status, const ingot_error *error)
{
    return Py_BuildValue(
        "{si sN sN sN sN sN sN sL sN si si si}", "status", status, "code",
        text_to_python(error->code), "message", text_to_python(error->message), "detail",
        text_to_python(error->detail), "hint", text_to_python(error->hint), "sqlstate",
        text_to_python(error->sqlstate), "statement", text_to_python(error->statement), "position",
        (long long)error->position, "file", text_to_python(error->place.file), "line",
        error->place.line, "column", error->place.column, "length", error->place.length);
}

static const char *text_from_python(ingot_scope *scope, PyObject *object)
{
    PyObject *encoded = PyUnicode_AsEncodedString(object, "utf-8", undecodable);
    if (encoded == NULL) {
        return NULL;
    }
    const char *text = ingot_copy(scope, PyBytes_AsString(encoded));
    if (strlen(text) != (size_t)PyBytes_Size(encoded)) {
        PyErr_SetString(PyExc_ValueError, "text for the database cannot hold a NUL character");
        text = NULL;
    }
    Py_DECREF(encoded);
    return text;
}

/* Takes over `number`, a plain int or float, whose repr keeps every digit. */
static ingot_value *real_from_python(ingot_scope *scope, PyObject *number)
{
    PyObject *digits = number == NULL ? NULL : PyObject_Repr(number);
    ingot_value *value = NULL;
    if (digits != NULL) {
        value = ingot_new_value(scope, INGOT_REAL);
        value->text = text_from_python(scope, digits);
        value->real = PyFloat_AsDouble(number);
    }
    Py_XDECREF(digits);
    Py_XDECREF(number);
    return PyErr_Occurred() != NULL ? NULL : value;
}

static ingot_value *refuse(const char *format, PyObject *object)
{
    PyObject *name = PyObject_GetAttrString((PyObject *)Py_TYPE(object), "__name__");
    if (name != NULL) {
        PyErr_Format(PyExc_TypeError, format, name);
        Py_DECREF(name);
    }
    return NULL;
}

static ingot_value *convert(ingot_scope *scope, PyObject *object, int depth);

static ingot_value *convert_sequence(ingot_scope *scope, PyObject *object, int depth)
{
    ingot_value *sequence = ingot_new_value(scope, INGOT_SEQUENCE);
    const bool is_list = PyList_Check(object);
    for (Py_ssize_t i = 0; i < (is_list ? PyList_Size(object) : PyTuple_Size(object)); i++) {
        ingot_value *item = convert(
            scope, is_list ? PyList_GetItem(object, i) : PyTuple_GetItem(object, i), depth + 1);
        if (item == NULL) {
            return NULL;
        }
        INGOT_PUSH(scope, sequence->items, item);
    }
    return sequence;
}

static ingot_value *convert_mapping(ingot_scope *scope, PyObject *object, int depth)
{
    ingot_value *mapping = ingot_new_value(scope, INGOT_MAPPING);
    PyObject *key = NULL;
    PyObject *entry = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(object, &at, &key, &entry);) {
        if (!PyUnicode_Check(key)) {
            return refuse("a dict's keys must be str here, not %U", key);
        }
        ingot_value *item = convert(scope, entry, depth + 1);
        if (item == NULL) {
            return NULL;
        }
        item->key = text_from_python(scope, key);
        if (item->key == NULL) {
            return NULL;
        }
        INGOT_PUSH(scope, mapping->items, item);
    }
    return mapping;
}

static ingot_value *convert(ingot_scope *scope, PyObject *object, int depth)
{
    if (depth > DEEPEST_NESTING) {
        PyErr_Format(PyExc_ValueError, "a value is nested more than %d deep", DEEPEST_NESTING);
        return NULL;
    }
    if (object == Py_None) {
        return ingot_new_value(scope, INGOT_NULL);
    }
    if (PyBool_Check(object)) {
        return ingot_new_boolean(scope, object == Py_True);
    }
    if (PyLong_Check(object)) {
        int overflow = 0;
        const long long integer = PyLong_AsLongLongAndOverflow(object, &overflow);
        return overflow == 0 ? ingot_new_integer(scope, integer)
                             : real_from_python(scope, PyNumber_Index(object));
    }
    if (PyFloat_Check(object)) {
        return real_from_python(scope, PyFloat_FromDouble(PyFloat_AsDouble(object)));
    }
    if (PyUnicode_Check(object)) {
        ingot_value *value = ingot_new_value(scope, INGOT_TEXT);
        value->text = text_from_python(scope, object);
        return value->text == NULL ? NULL : value;
    }
    if (PyList_Check(object) || PyTuple_Check(object)) {
        return convert_sequence(scope, object, depth);
    }
    if (PyDict_Check(object)) {
        return convert_mapping(scope, object, depth);
    }
    return refuse("expected None, bool, int, float, str, list or dict, not %U", object);
}

ingot_value *value_from_python(ingot_scope *scope, PyObject *object)
{
    return convert(scope, object, 0);
}

ingot_status error_from_value(ingot_scope *scope, const ingot_value *fields)
{
    const ingot_error error = {
        .size = sizeof error,
        .code = ingot_get_text(fields, "code", "python_error"),
        .message = ingot_get_text(fields, "message", "Python failed"),
        .detail = ingot_get_text(fields, "detail", NULL),
        .hint = ingot_get_text(fields, "hint", NULL),
        .place = {ingot_get_text(fields, "file", NULL),
                  (int32_t)ingot_get_integer(fields, "line", 0),
                  (int32_t)ingot_get_integer(fields, "column", 0),
                  (int32_t)ingot_get_integer(fields, "length", 0)},
        .sqlstate = ingot_get_text(fields, "sqlstate", NULL),
        .statement = ingot_get_text(fields, "statement", NULL),
        .position = ingot_get_integer(fields, "position", 0),
    };
    ingot_copy_error(scope, &error);
    const int64_t status = ingot_get_integer(fields, "status", INGOT_FAILED);
    return status > INGOT_OK && status <= INGOT_LOST ? (ingot_status)status : INGOT_FAILED;
}

/* Not PyErr_Print, which would end the process for a SystemExit. */
ingot_status error_from_exception(ingot_scope *scope)
{
    PyObject *type = NULL;
    PyObject *exception = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    PyObject *shown = exception == NULL ? NULL : PyObject_Repr(exception);
    const char *text = shown == NULL ? NULL : text_from_python(scope, shown);
    PyErr_Clear();
    Py_XDECREF(shown);
    Py_XDECREF(traceback);
    Py_XDECREF(exception);
    Py_XDECREF(type);
    return ingot_fail(scope, "python_error", "Python failed: %s",
                      text != NULL ? text : "an unknown error");
}
