/* `ingot plan`: what a build would do to a node and why, from the code that the build runs. */
#pragma once

#include "execute/job.h"

ingot_status plan_node(job *owner);
