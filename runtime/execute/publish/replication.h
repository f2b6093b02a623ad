/* Keeps a model's table writable while other databases follow its changes. */
#pragma once

#include "execute/job.h"

/* For a destination that has just been claimed. It sends nothing if no replication is set up. */
ingot_status replication_ready(job *self);
