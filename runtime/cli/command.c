#include "cli/command.h"

#include "base/text.h"
#include "report/results.h"

int command_refuse(invocation *call)
{
    diagnostics *found = &call->found;
    diagnostics_collect(found, call->scope, INGOT_FAILED);
    for (size_t i = 0; i < found->warnings.count; i++) {
        console_warning(call->console, found->warnings.items[i]);
    }
    for (size_t i = 0; i < found->errors.count; i++) {
        console_error(call->console, found->errors.items[i]);
    }
    if (ingot_get_boolean(call->arguments, "json", false)) {
        console_json(call->console, results_of_errors(call->scope, &found->errors));
    }
    *found = (diagnostics){0};
    return EXIT_NOTHING_RUN;
}

ingot_status command_action(invocation *call, const char *choices, size_t least, size_t most,
                            const char **action)
{
    ingot_scope *scope = call->scope;
    const ingot_names actions = text_split(scope, choices, ' ');
    if (call->operands.count == 0) {
        ingot_fail(scope, "usage", "the command needs an action");
        return ingot_hint(scope, "choose from: %s", ingot_join(scope, &actions, ", "));
    }
    *action = call->operands.items[0];
    if (!ingot_contains(&actions, *action)) {
        ingot_fail(scope, "usage", "unknown action \"%s\"", *action);
        return ingot_suggest(scope, *action, &actions);
    }
    const size_t given = call->operands.count - 1;
    if (given < least || given > most) {
        ingot_fail(scope, "usage", "too %s arguments for \"%s\"", given < least ? "few" : "many",
                   *action);
        return ingot_hint(scope, "add --help to see what it takes");
    }
    return INGOT_OK;
}
