/* A node's life cycle in a build: claim, hooks, materialize, finish, clean up. */
#pragma once

#include "execute/job.h"

ingot_status building_run(job *self);

/* Whether the node's relation or function is Ingot's to make. */
bool building_writes(const node *candidate);
