/* The rules that staged rows must meet, expectations and `nullable false`, counted in one scan. */
#pragma once

#include "compile/compiled.h"

/* Where a function takes `rules`, they are the model's expectations as rendered for this run. */

/* The SELECT that counts what breaks each rule in `from`; NULL if the model has no rules. */
const char *rules_scan(ingot_scope *scope, const node *model, const ingot_expectations *rules,
                       const ingot_columns *columns, const char *from);

/* These read that SELECT's result: how many rows broke one expectation, and how many are to be
 * dropped. */
int64_t rules_failed_rows(const ingot_rows *counts, size_t expectation);
int64_t rules_dropped_rows(const node *model, const ingot_rows *counts);

/* Fails if a `fail` expectation was broken, or a kept row has a NULL where none is allowed. */
ingot_status rules_judge(ingot_scope *scope, const node *model, const ingot_rows *counts);

/* A condition that is true, never NULL, for the rows to keep; NULL if no rule drops any. */
const char *rules_keep_condition(ingot_scope *scope, const ingot_expectations *rules);

/* The rows to drop, as the filter of a DELETE: its table is `target`, and has `columns`. */
const char *rules_drop_filter(ingot_scope *scope, const node *model,
                              const ingot_expectations *rules, const ingot_columns *columns);
/* Whether a rule that drops rows qualifies a name, as in `orders.qty`. Only then does the filter
 * need its `columns`. */
bool rules_qualify_names(ingot_scope *scope, const ingot_expectations *rules);
