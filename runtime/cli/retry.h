/* --retry: what the last build left undone, with the flags that decided what it would write. */
#pragma once

#include "cli/workspace.h"

/* Under --retry, narrows the workspace's selection and adds those flags to the call's. */
bool retrying_apply(invocation *call, workspace *here);

/* Adds the flags that a build's `results`, which may be NULL, remember to the call's own. */
void retrying_repeat_flags(invocation *call, const ingot_value *results);

/* Adds those flags to a run's document. */
void retrying_remember(const invocation *call, ingot_value *document);

/* Adds to the workspace's document what was left to retry, and its selection has passed over. */
void retrying_carry_over(ingot_scope *scope, const workspace *here);
