#include <unistd.h>

#include "base/file.h"
#include "base/value.h"
#include "cli/flags.h"
#include "cli/retrying.h"
#include "report/results.h"
#include "report/terminal.h"

static void save_results(invocation *call, const workspace *here)
{
    ingot_scope *scope = call->scope;
    const char *json = terminal_clean_json(scope, value_to_public_json(scope, here->document));
    if (file_write(scope, path_join(scope, here->request.directory, RESULTS_FILE),
                   ingot_format(scope, "%s\n", json)) != INGOT_OK) {
        console_warning(call->console, scope->error);
    }
}

static int run_build(invocation *call)
{
    ingot_scope *scope = call->scope;
    workspace here = {0};
    run_result result;
    if (!retrying_apply(call, &here) || !workspace_compile(call, &here)) {
        return command_refuse(call);
    }
    const char *unfinished = path_join(scope, here.request.directory, UNFINISHED_FILE);
    const bool was_unfinished = file_exists(unfinished);
    /* A folder that cannot be written is reported once, with the results. */
    file_write(scope, unfinished, "");
    scope->error = NULL;

    const int status = workspace_run(call, &here, TASK_BUILD, &result);
    if (here.document != NULL) {
        save_results(call, &here);
    }
    if (here.document != NULL || !was_unfinished) {
        unlink(unfinished);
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
