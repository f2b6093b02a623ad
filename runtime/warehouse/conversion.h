/*
 * Which values a change of type would lose.
 *
 * A type that the model declares may round, since it was asked to, but an integer takes no
 * fraction. Any other type must give back the value that it was given. Between equal types, and to
 * a wider one, nothing is checked.
 */
#pragma once

#include <ingot/adapter.h>

/* Each gives `value`, of the `given` column's type, as an expression that fails where `wanted`
 * would lose it. That is `value` itself if nothing can be lost. */

/* `wanted` may be another engine's. */
const char *conversion_to_declared(ingot_scope *scope, const ingot_column *given,
                                   const ingot_column *wanted, const char *value);
const char *conversion_to_undeclared(ingot_connection *connection, const ingot_column *given,
                                     const ingot_column *wanted, const char *value);

/* The query, whose columns are `given`, made to fail where the `declared` ones would lose a value.
 * The two lists are in one order. */
const char *conversion_guard_query(ingot_scope *scope, const char *query,
                                   const ingot_columns *given, const ingot_columns *declared);

/* `scalar`, or lists of it that are nested as the column's are. */
const char *conversion_type_like(ingot_scope *scope, const char *scalar,
                                 const ingot_column *column);
