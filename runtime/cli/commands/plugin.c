#include "base/text.h"
#include "cli/describe.h"
#include "cli/scaffold.h"
#include "conform/kit.h"

typedef struct check_results {
    invocation *call;
    ingot_value *checks;
    int64_t failed;
} check_results;

static void show_check(void *argument, const kit_check *check)
{
    check_results *self = argument;
    ingot_scope *scope = self->call->scope;
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "name", check->name);
    ingot_put_text(scope, entry, "status", check->passed ? "success" : "failed");
    ingot_put_text(scope, entry, "detail", check->detail);
    INGOT_PUSH(scope, self->checks->items, entry);
    self->failed += !check->passed;
    console_print(self->call->console, "%-7s %-*s%s", check->passed ? "ok" : "FAILED",
                  check->detail != NULL ? 17 : 0, check->name,
                  check->detail != NULL ? check->detail : "");
}

static int test_plugin(invocation *call, workspace *here, const char *name)
{
    ingot_scope *scope = call->scope;
    check_results score = {call, ingot_new_value(scope, INGOT_SEQUENCE), 0};
    const kit_request request = {&here->compilation, name,
                                 ingot_get_text(call->arguments, "model", NULL), show_check,
                                 &score};
    if (!workspace_read_settings(call, here) || !workspace_load_plugins(call, here) ||
        (request.model != NULL && !workspace_read_definitions(call, here)) ||
        kit_run(scope, &request, &call->found) != INGOT_OK) {
        return command_refuse(call);
    }
    console_say(call->console, "\n%lld of %s passed",
                (long long)score.checks->items.count - score.failed,
                text_plural(scope, (int64_t)score.checks->items.count, "check"));
    ingot_value *document = command_document(call);
    ingot_put_text(scope, document, "status", score.failed > 0 ? "failed" : "success");
    ingot_put_text(scope, document, "plugin", name);
    ingot_put(scope, document, "checks", score.checks);
    return command_answer(call, document, score.failed > 0 ? EXIT_MODEL_FAILED : EXIT_DONE);
}

static int new_plugin(invocation *call, const char *name)
{
    const char *root = NULL;
    const bool written = command_find_root(call, &root) == INGOT_OK &&
                         scaffold_plugin(call, root, name,
                                         ingot_get_text(call->arguments, "lang", NULL)) == INGOT_OK;
    return written ? EXIT_DONE : command_refuse(call);
}

static int run_plugin(invocation *call)
{
    workspace here = {0};
    const char *action = NULL;
    const size_t names = call->operands.count > 0 && strcmp(call->operands.items[0], "list") != 0;
    if (command_action(call, "list describe new test", names, names, &action) != INGOT_OK) {
        return command_refuse(call);
    }
    if (strcmp(action, "new") == 0) {
        return new_plugin(call, call->operands.items[1]);
    }
    if (strcmp(action, "test") == 0) {
        return test_plugin(call, &here, call->operands.items[1]);
    }
    if (!workspace_load_plugins(call, &here)) {
        return command_refuse(call);
    }
    return names == 0 ? describe_all(call, &here)
                      : describe_one(call, &here, call->operands.items[1]);
}

const command plugin_command = {
    .name = "plugin",
    .operands = "list | describe NAME | new NAME | test NAME",
    .summary = "List, describe, start or test plugins.",
    .details =
        "  list       what the built-in plugins and the project's own offer\n"
        "  describe   the options of a materialization or an adapter\n"
        "  new        write a working materialization, in the language of --lang\n"
        "  test       take a materialization through the conformance kit, in scratch schemas",
    .flags = "lang model",
    .run = run_plugin,
};
