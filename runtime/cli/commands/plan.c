#include "cli/flags.h"
#include "cli/retry.h"

static int run_plan(invocation *call)
{
    workspace here = {0};
    run_result result;
    if (!retry_apply(call, &here)) {
        return command_refuse(call);
    }
    return workspace_run(call, &here, &plan_task, &result);
}

const command plan_command = {
    .name = "plan",
    .summary = "Show what a build would do to each model, and why.",
    .details = "Takes the flags of build, and changes nothing.",
    .flags = BUILD_FLAGS,
    .plugin_flags = INGOT_FOR_BUILD,
    .run = run_plan,
};
