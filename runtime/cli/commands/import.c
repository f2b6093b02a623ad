#include "base/text.h"
#include "cli/workspace.h"
#include "formats/formats.h"

static int run_import(invocation *call)
{
    ingot_scope *scope = call->scope;
    const char *destination = ingot_get_text(call->arguments, "to", "");
    if (destination[0] == '\0') {
        ingot_fail(scope, "usage", "\"ingot import\" needs --to DIR");
        ingot_hint(scope, "name a new or empty folder");
        return command_refuse(call);
    }
    workspace here = {0};
    ingot_names written = {0};
    if (!workspace_read_settings(call, &here) || !workspace_load_plugins(call, &here) ||
        !formats_import(scope, &here.request, here.project, here.compilation.interpreter,
                        here.compilation.plugins, destination, &written, &call->found)) {
        return command_refuse(call);
    }
    command_show_warnings(call);
    ingot_value *document = command_document(call);
    ingot_put_text(scope, document, "directory", destination);
    ingot_put(scope, document, "files", ingot_new_names(scope, &written));
    console_say(call->console, "Wrote %s to %s.",
                text_plural(scope, (int64_t)written.count, "file"), destination);
    return command_answer(call, document, EXIT_DONE);
}

const command import_command = {
    .name = "import",
    .summary = "Write another tool's project as Ingot's own files.",
    .details = "Reads a SQLBuild, Rivet or Lakehouse Plumber project. Never overwrites a file.",
    .flags = "to include-tests",
    .run = run_import,
};
