#include <fcntl.h>
#include <unistd.h>

#include "base/signals.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "plugin/toolkit.h"

/* Under --json, the text is the field `key` of a document. */
static int show(const invocation *call, const char *key, const char *text)
{
    ingot_value *document = command_document(call);
    ingot_put_text(call->scope, document, key, text);
    if (!command_has(call, "json")) {
        console_print(call->console, "%s", text);
    }
    return command_answer(call, document, EXIT_DONE);
}

static int dispatch(invocation *call, int count, char **words)
{
    flag_table known = {0};
    const ingot_status status = flags_read(call, count, words, &known);
    const command *chosen = call->command;
    call->console = console_open(call->scope, call->arguments);
    if (status != INGOT_OK) {
        return command_refuse(call);
    }
    if (command_has(call, "version")) {
        return show(call, "program", "ingot " INGOT_VERSION);
    }
    if (command_has(call, "help")) {
        return show(call, "help", help_text(call->scope, &known, chosen));
    }
    if (chosen == NULL) {
        ingot_fail(call->scope, "usage", "no command was given");
        ingot_hint(call->scope, "\"ingot --help\" lists them; \"ingot init\" starts a project");
        return command_refuse(call);
    }
    return chosen->run(call);
}

/* A new file takes the lowest free descriptor. If a standard stream were closed, the file would
 * take its place and receive what is printed. */
static bool open_standard_streams(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) != descriptor) {
            return false;
        }
    }
    return true;
}

int main(int count, char **words)
{
    if (!open_standard_streams()) {
        return EXIT_NOTHING_RUN;
    }
    signals_install();
    ingot_scope *scope = toolkit_open_root();
    invocation call = {.scope = scope};
    int status = dispatch(&call, count, words);
    if (status == EXIT_DONE && console_lost_output(call.console)) {
        status = EXIT_MODEL_FAILED;
    }
    ingot_close_scope(scope);
    return signals_interrupt() != 0 ? 128 + signals_interrupt() : status;
}
