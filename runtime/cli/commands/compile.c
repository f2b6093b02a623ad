#include "base/text.h"
#include "cli/flags.h"
#include "cli/workspace.h"
#include "compile/output.h"
#include "compile/select/listing.h"

static int run_compile(invocation *call)
{
    ingot_scope *scope = call->scope;
    workspace here = {0};
    if (!workspace_compile(call, &here) || output_write(scope, here.compiled) != INGOT_OK) {
        return command_refuse(call);
    }
    node_list selected = {0};
    int64_t models = 0;
    for (size_t i = 0; i < here.compiled->nodes.count; i++) {
        const node *next = here.compiled->nodes.items[i];
        if (next->selected) {
            INGOT_PUSH(scope, selected, next);
            models += next->kind == NODE_MODEL;
        }
    }
    if (command_has(call, "json")) {
        ingot_value *document = command_document(call);
        ingot_put(scope, document, "models", listing_json(scope, &selected));
        console_json(call->console, document);
    }
    console_say(call->console, "Compiled %s into %s", text_plural(scope, models, "model"),
                OUTPUT_FOLDER);
    return EXIT_DONE;
}

const command compile_command = {
    .name = "compile",
    .summary = "Check the project offline, and write its SQL to target/compiled.",
    .details = "It reports every error, and connects to no database.",
    .flags = SELECTION_FLAGS,
    .run = run_compile,
};
