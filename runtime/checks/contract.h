/* Checks a model's declared columns against those that its query gives. */
#pragma once

#include "compile/compiled.h"

/* Whether the contract says more than that its columns exist. */
bool contract_constrains(const node *model);

/* Reports each declared column that is missing, and under `contract enforced` each that is not
 * declared. True if there was none. */
bool contract_check_names(ingot_scope *scope, const node *model, const ingot_columns *actual,
                          diagnostics *found);

/* Reports each column whose type is not the `declared` one, which the engine has resolved. */
bool contract_check_types(ingot_scope *scope, const node *model, const ingot_columns *declared,
                          const ingot_columns *actual, diagnostics *found);

/* Returns an array that has, for each column of `actual`, the matching declared column or NULL. */
const ingot_column **contract_match(ingot_scope *scope, const ingot_columns *declared,
                                    const ingot_columns *actual);

/* Returns the columns of `actual`, each with its type from `declared` if that gives one. */
ingot_columns contract_apply(ingot_scope *scope, const ingot_columns *declared,
                             const ingot_columns *actual);

/* Lists the columns for an adapter's staging. Each has a `type` only if it must be converted. The
 * list is empty if none must. */
ingot_columns contract_conversions(ingot_scope *scope, const ingot_columns *declared,
                                   const ingot_columns *actual);

ingot_columns columns_copy(ingot_scope *scope, const ingot_columns *columns);

/* How `incoming` differs from `present`. */
ingot_findings columns_compare(ingot_scope *scope, const ingot_columns *incoming,
                               const ingot_columns *present);
