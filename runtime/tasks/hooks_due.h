/* A model that was published, and whose post-hooks then failed. A retry runs only those. */
#pragma once

#include "execute/job.h"

/* A field of such a model's result, which holds the version that was published. */
#define POST_HOOKS_DUE "post_hooks_due"

/* Whether an earlier build published this version and left only its post-hooks to run. If not, it
 * clears the note that they are due. */
bool hooks_due_resume(job *self);
/* Runs the post-hooks, and notes whether they are still due. */
ingot_status hooks_due_run(job *self);
