/* The tasks that a command can ask a run for. */
#pragma once

#include "execute/task.h"

extern const task build_task;
extern const task audit_task; /* audits what exists */
extern const task check_task; /* binds each node, and reads no rows */
extern const task plan_task;  /* says what a build would do */
extern const task query_task; /* runs a node's query as it is, and keeps the outcome's `answer` */
