/* A model's hooks, and the access to a new relation that waits for them. */
#pragma once

#include "execute/job.h"

ingot_status hooks_run_before(job *self);
/* Once they have succeeded, the relation's grantees are let in. */
ingot_status hooks_run_after(job *self);
