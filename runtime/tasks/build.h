/* A node's life cycle in a build: claim, hooks, materialize, finish, clean up. */
#pragma once

#include "execute/job.h"

ingot_status build_node(job *self);
