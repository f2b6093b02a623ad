/* `ingot query`: a statement that belongs to no model. */
#pragma once

#include "execute/job.h"

ingot_status query_node(job *self);
