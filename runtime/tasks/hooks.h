/* A model's hooks, and the access to a relation that waits for them. */
#pragma once

#include "execute/job.h"

ingot_status hooks_run_before(job *self);
/* After the pre-hooks: decides what must wait for the post-hooks, or commit with them. */
ingot_status hooks_prepare(job *self);
/* Runs the other post-hooks. Once they have succeeded, the relation's grantees are let in. */
ingot_status hooks_run_after(job *self);
