/*
 * A NUMERIC that is declared without a precision must not round. If the engine would give it a
 * fixed scale anyway, Ingot measures the values and chooses a size that holds them.
 */
#pragma once

#include <ingot/adapter.h>

/* Whether the column, as it was `written` and as the engine `resolved` it, is such a NUMERIC. */
bool sizing_applies(const ingot_column *written, const ingot_column *resolved);

/* Whether `wanted` is too small for some values that the `given` type can have. */
bool sizing_must_measure(ingot_connection *connection, const ingot_column *given,
                         const ingot_column *wanted);

/* Scans the `given` column of `from`, and gives `wanted` the digits that it lacks for them. */
ingot_status sizing_measure(ingot_connection *connection, const char *from,
                            const ingot_column *given, ingot_column *wanted);

/* Prepares `value` for a cast to the measured type, and returns a column that describes the
 * prepared value. A float becomes text, so that it keeps the digits that it prints with. */
const ingot_column *sizing_prepare(ingot_scope *scope, const ingot_column *given,
                                   const char **value);
