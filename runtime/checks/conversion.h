/*
 * Which values a change of type would lose.
 *
 * A type that the model declares may round, since it was asked to, but an integer takes no
 * fraction, and a time no offset. Any other type must give back the value that it was given.
 * Between equal types, and to a wider one, nothing is checked.
 */
#pragma once

#include <ingot/adapter.h>

/* Each gives `value`, of the `given` column's type, as an expression that fails where `wanted`
 * would lose it. That is `value` itself if nothing can be lost. */

const char *conversion_to_declared(ingot_scope *scope, const ingot_column *given,
                                   const ingot_column *wanted, const char *value);
const char *conversion_to_undeclared(ingot_connection *connection, const ingot_column *given,
                                     const ingot_column *wanted, const char *value);

/* Does the same for a function's result, which no table checks. `written` is the type as it was
 * declared, and `wanted` is that type as the engine resolves it. */
const char *conversion_to_result(ingot_scope *scope, const ingot_column *given,
                                 const ingot_column *written, const ingot_column *wanted,
                                 const char *value);

/* Returns the query, changed to fail if a cast from its `given` columns to the `declared` ones
 * would lose a value. `written` has the declared types before they were resolved, and is NULL if
 * they are another engine's. All three lists are in the same order. */
const char *conversion_guard_query(ingot_scope *scope, const char *query,
                                   const ingot_columns *given, const ingot_columns *written,
                                   const ingot_columns *declared);
