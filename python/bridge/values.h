/* Converts between the host's values and Python's. Hold the GIL for all of it. */
#pragma once

#include <Python.h>
#include <ingot/plugin.h>

/* These return a new reference, or NULL with an exception set. A NULL argument gives None. */
PyObject *text_to_python(const char *text);
PyObject *value_to_python(const ingot_value *value);
/* As (columns, rows, affected), where a column is (name, family, element family). */
PyObject *rows_to_python(const ingot_rows *rows);
/* The keywords of an IngotError. */
PyObject *error_to_python(ingot_status status, const ingot_error *error);

/* Takes None, bool, int, float, str, and lists, tuples and dicts of them. Otherwise returns NULL
 * with an exception set. */
ingot_value *value_from_python(ingot_scope *scope, PyObject *object);

/* The other way from error_to_python: makes it the scope's error, and returns its status. */
ingot_status error_from_value(ingot_scope *scope, const ingot_value *fields);
/* Moves Python's pending exception to the scope, for when the package could not describe it. */
ingot_status error_from_exception(ingot_scope *scope);
