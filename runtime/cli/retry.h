/* --retry builds what the last build left undone, and repeats the flags that chose its rows. */
#pragma once

#include "cli/workspace.h"

/* Under --retry, narrows the workspace's selection and adds the remembered flags to the call's. */
bool retry_apply(invocation *call, workspace *here);

/* Adds the flags that `results` remembers to those of the call. `results` may be NULL. */
void retry_repeat_flags(invocation *call, const ingot_value *results);

/* Records in a run's document the flags that a retry must repeat. */
void retry_remember(const invocation *call, ingot_value *document);

/* Records in the workspace's document the nodes that still need a retry, because this run did not
 * select them. */
void retry_carry_over(ingot_scope *scope, const workspace *here);
