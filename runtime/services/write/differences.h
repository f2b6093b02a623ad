/* Comparing rows by value: two values differ unless they are stored alike, whatever their type's
 * equality says. */
#pragma once

#include <ingot/materialization.h>

/*
 * The `stored` columns, as they are to be compared with values that came in the `given` ones. A
 * column that is wider than the query's may keep a scale that the query's type has no say in, and
 * then 1.10 is no change from 1.1.
 */
ingot_columns differences_columns(ingot_scope *scope, const ingot_columns *stored,
                                  const ingot_columns *given);

/* Expressions over `alias` that all agree for two rows only if the rows are alike in `columns`.
 * They can be compared, grouped and sorted. */
ingot_names differences_terms(ingot_ctx *ctx, const ingot_columns *columns, const char *alias);

/* Whether the two rows differ in any of the columns. */
const char *differences_between(ingot_ctx *ctx, const ingot_columns *columns, const char *left,
                                const char *right);

/* The `stored` columns that are also `given`. Text serves where the two types differ, and at worst
 * shows a difference too many. */
ingot_columns differences_common(ingot_scope *scope, const ingot_columns *stored,
                                 const ingot_columns *given);
/* `, a AS a, b AS b`: the `common` columns of a relation that has the `own` ones. */
const char *differences_outputs(ingot_scope *scope, const ingot_columns *common,
                                const ingot_columns *own);
