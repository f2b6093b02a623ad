#include "cli/workspace.h"

#include <sys/random.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/signals.h"
#include "cli/flag_table.h"
#include "cli/retry.h"
#include "formats/formats.h"
#include "report/progress.h"
#include "report/results.h"

/* Sorts by time, as in 20260401T093000Z-1f3a9c07. */
static const char *new_run_id(ingot_scope *scope)
{
    const int64_t now = clock_now();
    uint32_t noise = 0;
    if (getrandom(&noise, sizeof noise, 0) != sizeof noise) {
        noise = (uint32_t)now;
    }
    ingot_buffer id = ingot_new_buffer(scope);
    for (const char *at = clock_format(scope, now); *at != '\0'; at++) {
        ingot_append_bytes(&id, at, *at != '-' && *at != ':');
    }
    ingot_append_format(&id, "-%08x", noise);
    return id.text;
}

static project_request request_of(const invocation *call)
{
    return (project_request){
        .target = ingot_get_text(call->arguments, "target", NULL),
        .vars = ingot_get_text(call->arguments, "vars", NULL),
        .run_id = new_run_id(call->scope),
        .arguments = call->arguments,
    };
}

static ingot_names plugin_folders(ingot_scope *scope, const project *loaded, const char *root)
{
    ingot_names folders =
        ingot_get_names(scope, ingot_get(loaded->document, "settings"), "plugin_paths");
    for (size_t i = 0; i < folders.count; i++) {
        folders.items[i] = path_join(scope, root, folders.items[i]);
    }
    return folders;
}

ingot_names workspace_find_plugin_folders(const invocation *call, diagnostics *found)
{
    project_request request = request_of(call);
    const project *loaded = command_find_root(call, &request.directory) == INGOT_OK
                                ? formats_read_settings(call->scope, &request, found)
                                : NULL;
    return loaded != NULL ? plugin_folders(call->scope, loaded, request.directory)
                          : (ingot_names){0};
}

bool workspace_read_settings(invocation *call, workspace *self)
{
    ingot_scope *scope = call->scope;
    if (self->project != NULL) {
        return true;
    }
    self->request = request_of(call);
    if (command_find_root(call, &self->request.directory) != INGOT_OK) {
        return false;
    }
    console_set_root(call->console, self->request.directory);
    self->project = formats_read_settings(scope, &self->request, &call->found);
    self->compilation.project = self->project;
    return self->project != NULL;
}

static ingot_status load_project_plugins(ingot_scope *scope, workspace *self)
{
    const project *loaded = self->project;
    const char *root = self->request.directory;
    const ingot_value *settings = ingot_get(loaded->document, "settings");

    self->compilation.interpreter =
        python_new(scope, root, ingot_get_text(settings, "python", NULL));
    if (loaded->may_need_python) {
        python_preload(self->compilation.interpreter);
    }
    const ingot_names folders = plugin_folders(scope, loaded, root);
    INGOT_TRY(registry_discover(self->compilation.plugins, &folders));
    /* A clash of flags is a fault of the plugin, whether or not this command line has them. */
    flag_table flags = flag_table_new(scope);
    INGOT_TRY(flag_table_add_plugins(scope, &flags, self->compilation.plugins));

    for (size_t i = 0; i < loaded->materialization_files.count; i++) {
        const char *file = loaded->materialization_files.items[i];
        INGOT_TRY(registry_add(self->compilation.plugins, COMPONENT_MATERIALIZATION,
                               path_stem(scope, file), file, NULL));
    }
    return INGOT_OK;
}

bool workspace_load_plugins(invocation *call, workspace *self)
{
    ingot_scope *scope = call->scope;
    if (self->compilation.plugins != NULL) {
        return true;
    }
    self->compilation.plugins = registry_new(scope);
    if (workspace_read_settings(call, self)) {
        return load_project_plugins(scope, self) == INGOT_OK;
    }
    if (self->request.directory != NULL || ingot_get(call->arguments, "project_dir") != NULL) {
        return false;
    }
    scope->error = NULL;
    return registry_discover(self->compilation.plugins, &(ingot_names){0}) == INGOT_OK;
}

bool workspace_read_definitions(invocation *call, workspace *self)
{
    if (!workspace_read_settings(call, self) || !workspace_load_plugins(call, self)) {
        return false;
    }
    if (!self->has_definitions) {
        formats_read_definitions(call->scope, &self->request, self->project,
                                 self->compilation.interpreter, self->compilation.plugins,
                                 &call->found);
        self->has_definitions = true;
    }
    return call->found.errors.count == 0;
}

bool workspace_compile(invocation *call, workspace *self)
{
    if (self->compiled != NULL) {
        return true;
    }
    /* Mistakes in some files do not hide those in others. */
    if (!workspace_read_definitions(call, self) && !self->has_definitions) {
        return false;
    }
    self->compilation.select = ingot_get_names(call->scope, call->arguments, "select");
    self->compilation.exclude = ingot_get_names(call->scope, call->arguments, "exclude");
    self->compiled = compile_project(call->scope, &self->compilation, &call->found);
    command_show_warnings(call);
    return self->compiled != NULL && call->found.errors.count == 0;
}

int workspace_run(invocation *call, workspace *self, const task *what, run_result *result)
{
    *result = (run_result){0};
    if (!workspace_compile(call, self)) {
        return command_refuse(call);
    }
    const run_request request = {
        .compiled = self->compiled,
        .task = what,
        .arguments = call->arguments,
        .unaudited = self->unaudited,
        .post_hooks_due = self->post_hooks_due,
        .observer = progress_observe(call->scope, call->console, what),
    };
    if (run_project(call->scope, &request, result) != INGOT_OK) {
        return command_refuse(call);
    }
    progress_finish(&request.observer, result);
    self->document = results_document(call->scope, result);
    retry_remember(call, self->document);
    retry_carry_over(call->scope, self);
    if (command_has(call, "json")) {
        console_json(call->console, self->document);
    }
    if (signals_interrupt() != 0) {
        return 128 + signals_interrupt();
    }
    return result->failed ? EXIT_MODEL_FAILED : EXIT_DONE;
}
