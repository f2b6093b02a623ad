#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/workspace.h"

static ingot_status find_adapter(invocation *call, const workspace *here,
                                 const ingot_adapter **adapter)
{
    ingot_scope *scope = call->scope;
    const connection_definition *connection = here->project->connection;
    component *found = NULL;
    INGOT_TRY(registry_require(here->compilation.plugins, scope, COMPONENT_ADAPTER,
                               connection->adapter, connection->place, &found));
    *adapter = found->descriptor;
    if (connection->options != NULL) {
        ingot_fail_at(scope, connection->place, "no_private_server",
                      "this target uses the connection \"%s\", not the private server",
                      connection->name);
        return ingot_hint(scope, "\"ingot query\" runs SQL there");
    }
    if ((*adapter)->manage_server == NULL) {
        return ingot_fail(scope, "no_private_server", "adapter \"%s\" has no private server",
                          connection->adapter);
    }
    return INGOT_OK;
}

/* Ctrl-C belongs to the client while it runs, as under system(3). */
static ingot_status run_client(ingot_scope *scope, const ingot_names *words, int *exit_status)
{
    struct sigaction ours;
    sigset_t restored;
    posix_spawnattr_t attributes;
    sigemptyset(&restored);
    sigaddset(&restored, SIGINT);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &ours);

    pid_t client = 0;
    int ending = 0;
    const int failure = posix_spawnp(&client, words->items[0], NULL, &attributes,
                                     (char *const *)words->items, environ);
    while (failure == 0 && waitpid(client, &ending, 0) < 0 && errno == EINTR) {
    }
    sigaction(SIGINT, &ours, NULL);
    posix_spawnattr_destroy(&attributes);
    if (failure != 0) {
        ingot_fail(scope, "no_client", "cannot run \"%s\": %s", words->items[0], strerror(failure));
        return ingot_hint(scope, "install it, or use \"ingot query\"");
    }
    *exit_status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    return INGOT_OK;
}

/* Opening the adapter keeps the server running for as long as the client does. */
static int open_shell(invocation *call, const ingot_adapter *adapter,
                      const ingot_settings *settings)
{
    ingot_scope *scope = call->scope;
    void *database = NULL;
    if (adapter->open(scope, settings, NULL, &database) != INGOT_OK) {
        return command_refuse(call);
    }
    ingot_value *answer = NULL;
    int exit_status = EXIT_DONE;
    ingot_status status = adapter->manage_server(scope, settings, "status", &answer);
    ingot_names words = ingot_get_names(scope, answer, "shell");
    if (status == INGOT_OK && words.count == 0) {
        status = ingot_fail(scope, "no_client", "the private server has no client to run");
    }
    if (status == INGOT_OK) {
        for (size_t i = 1; i < call->operands.count; i++) {
            INGOT_PUSH(scope, words, call->operands.items[i]);
        }
        INGOT_PUSH(scope, words, NULL);
        status = run_client(scope, &words, &exit_status);
    }
    adapter->close(database);
    return status == INGOT_OK ? exit_status : command_refuse(call);
}

static void warn(invocation *call, const char *message, const char *hint)
{
    console_warning(call->console,
                    INGOT_MAKE(call->scope, ingot_error, .message = message, .hint = hint));
}

static void show(invocation *call, const char *action, const ingot_value *answer)
{
    const bool running = ingot_get_boolean(answer, "running", false);
    const char *url = ingot_get_text(answer, "url", "");
    if (ingot_equal(action, "url")) {
        console_print(call->console, "%s", url);
        if (!running) {
            warn(call, "the private server is not running", "start it with \"ingot db start\"");
        }
        return;
    }
    if (ingot_equal(action, "stop") && running) {
        warn(call, "another Ingot process is using the private server",
             "it stops when the last of them ends");
    }
    console_print(call->console, "The private server is %s.", running ? "running" : "stopped");
    if (running) {
        console_print(call->console, "  url:   %s", url);
        console_print(call->console, "  data:  %s", ingot_get_text(answer, "directory", ""));
        console_print(call->console, "  until: %s",
                      ingot_get_boolean(answer, "pinned", false) ? "\"ingot db stop\""
                                                                 : "its last user ends");
    }
}

static int run_db(invocation *call)
{
    const bool is_shell = call->operands.count > 0 && ingot_equal(call->operands.items[0], "shell");
    workspace here = {0};
    const char *action = NULL;
    const ingot_adapter *adapter = NULL;
    if (command_action(call, "start stop status url shell", 0, is_shell ? SIZE_MAX : 0, &action) !=
            INGOT_OK ||
        !workspace_read_settings(call, &here) || !workspace_load_plugins(call, &here) ||
        find_adapter(call, &here, &adapter) != INGOT_OK) {
        return command_refuse(call);
    }
    if (is_shell) {
        return open_shell(call, adapter, &here.project->settings);
    }

    ingot_value *answer = NULL;
    if (adapter->manage_server(call->scope, &here.project->settings, action, &answer) != INGOT_OK) {
        return command_refuse(call);
    }
    show(call, action, answer);
    ingot_value *document = command_document(call);
    for (size_t i = 0; i < answer->items.count; i++) {
        ingot_put(call->scope, document, answer->items.items[i]->key, answer->items.items[i]);
    }
    ingot_put(call->scope, document, "shell", NULL);
    return command_answer(call, document, EXIT_DONE);
}

const command db_command = {
    .name = "db",
    .operands = "start|stop|status|url|shell",
    .summary = "Manage the private server of a project that names no connection.",
    .details = "Other commands start the server when they need it, and stop it when they end.\n\n"
               "  start   start it, and leave it running\n"
               "  stop    stop it, as soon as no other Ingot process is using it\n"
               "  status  say whether it is running\n"
               "  url     print the address that other programs connect to\n"
               "  shell   open psql on it; what follows -- is passed to psql",
    .run = run_db,
};
