#include "cli/flags.h"
#include "cli/workspace.h"

static int run_check(invocation *call)
{
    workspace here = {0};
    run_result result;
    return workspace_run(call, &here, &check_task, &result);
}

const command check_command = {
    .name = "check",
    .summary = "Have the engine bind each model against its new inputs.",
    .details =
        "Finds unknown columns, and type and contract errors. Reads no rows and changes nothing.",
    .flags = SELECTION_FLAGS " concurrency",
    .run = run_check,
};
