#include "cli/flags.h"
#include "cli/last_build.h"
#include "cli/retry.h"
#include "report/results.h"

static void note_refusal(invocation *call, const ingot_value *document)
{
    const char *root = NULL;
    if (command_find_root(call, &root) == INGOT_OK) {
        last_build_refuse(call->scope, root, document);
    }
}

static int run_build(invocation *call)
{
    ingot_scope *scope = call->scope;
    workspace here = {0};
    const char *root = NULL;
    run_result result;
    if (command_find_root(call, &root) != INGOT_OK || !retry_apply(call, &here)) {
        return command_refuse(call);
    }
    last_build_begin(scope, root);
    if (!workspace_compile(call, &here)) {
        return command_refuse(call);
    }
    const bool was_cut_off = last_build_mark_running(scope, root);
    const int status = workspace_run(call, &here, &build_task, &result);
    if (here.document == NULL && !was_cut_off) {
        last_build_unmark(scope, root);
    }
    if (here.document != NULL && last_build_finish(scope, root, here.document) != INGOT_OK) {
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
    .plugin_flags = INGOT_FOR_BUILD,
    .run = run_build,
    .refused = note_refusal,
};
