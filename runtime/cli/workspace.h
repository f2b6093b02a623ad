/* The steps from a command line to a compiled project. Each step first takes any earlier ones that
 * are still missing. When one returns false, call command_refuse. */
#pragma once

#include "cli/command.h"
#include "compile/compiled.h"
#include "run/run.h"

/* Start with all zeros. */
typedef struct workspace {
    project_request request;
    project *project;
    compile_request compilation; /* has the plugins and Python */
    ingot_names unaudited;       /* see run_request */
    ingot_values undone;         /* under --retry, the entries of what the last build left */
    ingot_value *post_hooks_due; /* see run_request */
    bool has_definitions;
    const compiled_project *compiled;
    ingot_value *document; /* the results of workspace_run, if anything ran */
} workspace;

/* Reads the project's settings only to learn where its plugins are. Outside a project, or if the
 * settings have mistakes, there are no folders. */
ingot_names workspace_find_plugin_folders(const invocation *call, diagnostics *found);

bool workspace_read_settings(invocation *call, workspace *self);
/* Works outside a project too, and leaves `project` NULL there. */
bool workspace_load_plugins(invocation *call, workspace *self);
bool workspace_read_definitions(invocation *call, workspace *self);
bool workspace_compile(invocation *call, workspace *self);

/* Compiles, runs the selection, shows its progress and prints its document under --json. Returns
 * the exit status. */
int workspace_run(invocation *call, workspace *self, const task *what, run_result *result);
