/* Comparing rows by value: two values differ unless they are stored alike, whatever their type's
 * equality says. */
#pragma once

#include <ingot/materialization.h>

/*
 * Returns the `stored` columns, adjusted for comparison with values from the `given` ones. A column
 * that is wider than the query's may keep a scale that the query's type does not control. 1.10 and
 * 1.1 then count as equal.
 */
ingot_columns differences_columns(ingot_scope *scope, const ingot_columns *stored,
                                  const ingot_columns *given);

/* Expressions over `alias` that all agree for two rows only if the rows are alike in `columns`.
 * They can be compared, grouped and sorted. */
ingot_names differences_terms(ingot_ctx *ctx, const ingot_columns *columns, const char *alias);

/* Whether the two rows differ in any of the columns. */
const char *differences_between(ingot_ctx *ctx, const ingot_columns *columns, const char *left,
                                const char *right);

/* Returns the `stored` columns that are also `given`. Where the two types differ they are compared
 * as text, which at worst reports a difference that is none. */
ingot_columns differences_common(ingot_scope *scope, const ingot_columns *stored,
                                 const ingot_columns *given);
/* `, a AS a, b AS b`: the `common` columns of a relation that has the `own` ones. */
const char *differences_outputs(ingot_scope *scope, const ingot_columns *common,
                                const ingot_columns *own);
