#include "cli/flags.h"
#include "cli/workspace.h"
#include "compile/select/listing.h"

typedef struct matches {
    ingot_scope *scope;
    node_list nodes; /* children first, as the compiler passes them */
} matches;

/* Notes the node but leaves it unselected. That way a listing loads no Python, and does not add the
 * sources that a model reads. */
static bool note_match(void *argument, const node *candidate)
{
    matches *self = argument;
    INGOT_PUSH(self->scope, self->nodes, candidate);
    return false;
}

static int run_ls(invocation *call)
{
    ingot_scope *scope = call->scope;
    matches found = {scope};
    workspace here = {.compilation = {.keep = note_match, .argument = &found}};
    const char *format = NULL;
    if (command_format(call, "text json dot", &format) != INGOT_OK ||
        !workspace_compile(call, &here)) {
        return command_refuse(call);
    }
    node_list listed = {0};
    for (size_t i = found.nodes.count; i-- > 0;) {
        INGOT_PUSH(scope, listed, found.nodes.items[i]);
    }
    if (ingot_equal(format, "json")) {
        ingot_value *document = command_document(call);
        ingot_put(scope, document, "models", listing_json(scope, &listed));
        console_json(call->console, document);
    } else if (ingot_equal(format, "dot")) {
        console_print_names(call->console, listing_dot(scope, here.compiled, &listed));
    } else {
        for (size_t i = 0; i < listed.count; i++) {
            console_print_names(call->console, listed.items[i]->name);
        }
    }
    return EXIT_DONE;
}

const command ls_command = {
    .name = "ls",
    .summary = "List the selected models, seeds, sources and functions.",
    .details = "Parents come before their children. --format is text, json or dot.",
    .flags = SELECTION_FLAGS " format",
    .run = run_ls,
};
