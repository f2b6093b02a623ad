#include "cli/flags.h"
#include "cli/workspace.h"

static int run_audit(invocation *call)
{
    workspace here = {0};
    run_result result;
    return workspace_run(call, &here, &audit_task, &result);
}

const command audit_command = {
    .name = "audit",
    .summary = "Run the audits on what exists.",
    .details = "Builds nothing. Exits with 1 if an audit of severity error fails.",
    .flags = SELECTION_FLAGS " concurrency fail-fast",
    .run = run_audit,
};
