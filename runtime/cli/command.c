#include "cli/command.h"

#include "base/text.h"
#include "formats/formats.h"
#include "report/results.h"

void command_show_warnings(invocation *call)
{
    for (size_t i = 0; i < call->found.warnings.count; i++) {
        console_warning(call->console, call->found.warnings.items[i]);
    }
    call->found.warnings = (error_list){0};
}

int command_refuse(invocation *call)
{
    diagnostics *found = &call->found;
    diagnostics_collect(found, call->scope, INGOT_FAILED);
    command_show_warnings(call);
    for (size_t i = 0; i < found->errors.count; i++) {
        console_error(call->console, found->errors.items[i]);
    }
    const ingot_value *document = results_of_errors(call->scope, &found->errors);
    if (command_has(call, "json")) {
        console_json(call->console, document);
    }
    if (call->command != NULL && call->command->refused != NULL) {
        call->command->refused(call, document);
    }
    *found = (diagnostics){0};
    return EXIT_NOTHING_RUN;
}

ingot_status command_find_root(const invocation *call, const char **directory)
{
    return formats_find_root(call->scope, ingot_get_text(call->arguments, "project_dir", NULL),
                             directory);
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

ingot_value *command_document(const invocation *call)
{
    ingot_value *document = ingot_new_value(call->scope, INGOT_MAPPING);
    ingot_put(call->scope, document, "version", ingot_new_integer(call->scope, 1));
    ingot_put_text(call->scope, document, "status", "success");
    return document;
}

int command_answer(const invocation *call, const ingot_value *document, int status)
{
    if (command_has(call, "json")) {
        console_json(call->console, document);
    }
    return status;
}

ingot_status command_format(invocation *call, const char *choices, const char **format)
{
    const ingot_names formats = text_split(call->scope, choices, ' ');
    *format = command_has(call, "json")
                  ? "json"
                  : ingot_get_text(call->arguments, "format", formats.items[0]);
    if (!ingot_contains(&formats, *format)) {
        ingot_fail(call->scope, "usage", "unknown format \"%s\"", *format);
        return ingot_suggest(call->scope, *format, &formats);
    }
    return INGOT_OK;
}
