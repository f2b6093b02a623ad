/* What a run does with each node. */
#pragma once

typedef enum task {
    TASK_BUILD,
    TASK_AUDIT, /* audit what exists */
    TASK_CHECK, /* bind it against its new inputs, reading no rows */
    TASK_PLAN,  /* say what a build would do */
} task;
