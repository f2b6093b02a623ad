/* --retry: what the last build left undone, with the flags that decided what it would write. */
#pragma once

#include "cli/workspace.h"

/* Under --retry, narrows the workspace's selection and adds those flags to the call's. */
bool retrying_apply(invocation *call, workspace *here);

/* Stands under the project's root from a build's start until its results are written. A build that
 * is killed leaves none, and older ones must not be retried in their stead. */
#define UNFINISHED_FILE "target/.unfinished"

/* Adds those flags to a run's document. */
void retrying_remember(const invocation *call, ingot_value *document);
