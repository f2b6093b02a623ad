/* A model that was published, and whose post-hooks then failed. A retry runs only those. */
#pragma once

#include "execute/job.h"

/* A field of such a model's result, which holds the version that was published. */
#define POST_HOOKS_DUE "post_hooks_due"

/* Whether an earlier build left only the post-hooks of this version. If not, it forgets that. */
bool hooks_due_resume(job *self);
/* Runs the post-hooks, and notes whether they are still due. */
ingot_status hooks_due_run(job *self);
