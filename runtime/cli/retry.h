/* --retry: what the last build left undone, with the flags that decided what it would write. */
#pragma once

#include "cli/workspace.h"

/* Under --retry, narrows the workspace's selection and adds those flags to the call's. */
bool retry_apply(invocation *call, workspace *here);

/* Adds the flags that a build's `results`, which may be NULL, remember to the call's own. */
void retry_repeat_flags(invocation *call, const ingot_value *results);

/* Adds those flags to a run's document. */
void retry_remember(const invocation *call, ingot_value *document);

/* Adds to the workspace's document what was left to retry, and its selection has passed over. */
void retry_carry_over(ingot_scope *scope, const workspace *here);
