/* A model's declared columns, held against what its query gives. */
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

/* For each of `actual`, the declared column that stands for it, or NULL. */
const ingot_column **contract_match(ingot_scope *scope, const ingot_columns *declared,
                                    const ingot_columns *actual);

/* `actual`, with the types of `declared` where it gives them. */
ingot_columns contract_apply(ingot_scope *scope, const ingot_columns *declared,
                             const ingot_columns *actual);

/* What an adapter's staging takes: every column, with a `type` only where it is to be converted;
 * empty if none is. */
ingot_columns contract_conversions(ingot_scope *scope, const ingot_columns *declared,
                                   const ingot_columns *actual);

ingot_columns columns_copy(ingot_scope *scope, const ingot_columns *columns);

/* How `incoming` differs from `present`. */
ingot_findings columns_compare(ingot_scope *scope, const ingot_columns *incoming,
                               const ingot_columns *present);
