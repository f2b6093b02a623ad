#include "base/file.h"
#include "cli/retry.h"
#include "report/html.h"
#include "report/results.h"

/* Unreadable results are not an error, since the report can still show the graph. */
static ingot_value *read_last_build(invocation *call, const char *root)
{
    ingot_value *results = NULL;
    if (results_read(call->scope, root, RESULTS_FILE, &results) != INGOT_OK) {
        ingot_hint(call->scope,
                   "the report shows the graph alone; the next build replaces the file");
        diagnostics_warn(&call->found, call->scope);
        command_show_warnings(call);
    }
    return results;
}

static int run_report(invocation *call)
{
    ingot_scope *scope = call->scope;
    workspace here = {0};
    const char *root = NULL;
    if (command_find_root(call, &root) != INGOT_OK) {
        return command_refuse(call);
    }
    ingot_value *results = read_last_build(call, root);
    /* The relations and SQL should be those of the build that is shown. */
    retry_repeat_flags(call, results);
    const char *path = path_join(scope, root, REPORT_FILE);
    if (!workspace_compile(call, &here) ||
        file_write(scope, path, html_report(scope, here.compiled, results)) != INGOT_OK) {
        return command_refuse(call);
    }

    console_say(call->console, "Wrote %s%s", path,
                results == NULL ? " (there are no results of a build, so it shows the graph alone)"
                                : "");
    ingot_value *document = command_document(call);
    ingot_put_text(scope, document, "report", path);
    ingot_put_text(scope, document, "run_id", ingot_get_text(results, "run_id", NULL));
    return command_answer(call, document, EXIT_DONE);
}

const command report_command = {
    .name = "report",
    .summary = "Write the graph and the last build as one HTML page.",
    .details = "It goes to " REPORT_FILE ", and needs no network. It holds each model's SQL, and\n"
               "up to five bad rows of each audit that failed, so share it as you would the data.",
    .flags = "include-tests",
    .run = run_report,
};
