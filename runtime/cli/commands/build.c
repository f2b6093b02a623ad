#include "base/file.h"
#include "base/value.h"
#include "cli/flags.h"
#include "cli/retrying.h"
#include "report/results.h"
#include "report/terminal.h"

static int run_build(invocation *call)
{
    ingot_scope *scope = call->scope;
    workspace here = {0};
    run_result result;
    if (!retrying_apply(call, &here)) {
        return command_refuse(call);
    }
    const int status = workspace_run(call, &here, TASK_BUILD, &result);
    if (here.document != NULL &&
        file_write(
            scope, path_join(scope, here.request.directory, RESULTS_FILE),
            ingot_format(scope, "%s\n",
                         terminal_clean_json(scope, value_to_public_json(scope, here.document)))) !=
            INGOT_OK) {
        console_warning(call->console, scope->error);
    }
    return status;
}

const command build_command = {
    .name = "build",
    .summary = "Build seeds and models, in dependency order and in parallel.",
    .details = "A model is published after its audits pass, or not at all. One that fails skips "
               "its descendants\nand nothing else. The results are left in " RESULTS_FILE ".",
    .flags = BUILD_FLAGS,
    .run = run_build,
};
