/*
 * A refresh is a build of the selected models that have the trait INGOT_REFRESHABLE, which are
 * called views here. With --due, a plan first asks each view when it is next due, so that one that
 * is not due runs no hooks and no audits.
 *
 * It leaves no results file, since one on a schedule would wipe out what `build --retry` needs.
 */
#include <unistd.h>

#include "cli/flags.h"
#include "cli/workspace.h"

/* A watch wakes at least this often, to retry a failed view and to notice a jump of the clock. */
enum { LONGEST_SLEEP_SECONDS = 60 };

typedef struct due_views {
    ingot_names due;
    size_t scheduled;
    int64_t sleep_seconds; /* until the first of the others is due */
} due_views;

static bool is_view(const node *candidate)
{
    return (candidate->traits & INGOT_REFRESHABLE) != 0;
}

/* These two count the selected views in their argument. */

static bool keep_view(void *views, const node *candidate)
{
    *(size_t *)views += is_view(candidate);
    return is_view(candidate);
}

static bool keep_scheduled(void *views, const node *candidate)
{
    return keep_view(views, candidate) && (candidate->traits & INGOT_SCHEDULED) != 0;
}

/* A selection that holds no view is an error, just as one that matches nothing is. */
static bool compile_views(invocation *call, workspace *here, bool (*keep)(void *, const node *))
{
    size_t *views = INGOT_NEW(call->scope, size_t);
    here->compilation.keep = keep;
    here->compilation.argument = views;
    if (!workspace_compile(call, here)) {
        return false;
    }
    if (*views == 0 && here->compilation.select.count > 0) {
        ingot_fail(call->scope, "usage", "the selection holds no materialized view");
        ingot_hint(call->scope, "other models are built by \"ingot build\"");
        return false;
    }
    return true;
}

static bool is_due(void *argument, const node *candidate)
{
    return ingot_contains(&((const due_views *)argument)->due, candidate->name);
}

/* A view whose plan fails counts as due: its refresh then reports the error. */
static bool find_due_views(invocation *call, workspace here, due_views *found)
{
    run_result planned;
    if (!compile_views(call, &here, keep_scheduled)) {
        return false;
    }
    const run_request request = {
        .compiled = here.compiled, .task = &plan_task, .arguments = call->arguments};
    if (run_project(call->scope, &request, &planned) != INGOT_OK) {
        return false;
    }
    for (size_t i = 0; i < planned.outcomes.count; i++) {
        const outcome *view = planned.outcomes.items[i];
        const int64_t wait = ingot_get_integer(view->fields, "due_in_seconds", 0);
        if (!is_view(view->node)) {
            continue;
        }
        found->scheduled++;
        if (wait == 0) {
            INGOT_PUSH(call->scope, found->due, view->node->name);
        } else if (wait < found->sleep_seconds) {
            found->sleep_seconds = wait;
        }
    }
    return true;
}

/* Sets how long a watch may sleep afterwards. */
static int refresh_due(invocation *call, workspace here, int64_t *sleep_seconds)
{
    const bool watching = command_has(call, "watch");
    due_views found = {.sleep_seconds = LONGEST_SLEEP_SECONDS};
    run_result result;
    *sleep_seconds = LONGEST_SLEEP_SECONDS;
    if (!find_due_views(call, here, &found)) {
        return command_refuse(call);
    }
    if (watching && found.scheduled == 0) {
        ingot_fail(call->scope, "nothing_to_watch", "no selected view has a refresh_schedule");
        ingot_hint(call->scope, "add one to a view's header, as in refresh_schedule \"@hourly\"");
        return command_refuse(call);
    }
    *sleep_seconds = found.sleep_seconds;
    if (watching && found.due.count == 0) {
        return EXIT_DONE;
    }
    if (found.due.count == 0) {
        console_say(call->console, "No view is due.");
    }
    here.compilation.keep = is_due;
    here.compilation.argument = &found;
    const int status = workspace_run(call, &here, &build_task, &result);
    if (status == EXIT_DONE) {
        *sleep_seconds = 1; /* those just refreshed may be the next to fall due */
    }
    return status;
}

/* If the first round cannot run, the watch ends. Later rounds keep trying, since the server may
 * only be restarting. */
static int watch(invocation *call, const workspace *here)
{
    for (bool first = true;; first = false) {
        invocation round = *call;
        int64_t sleep_seconds = 0;
        round.scope = ingot_open_scope(call->scope);
        round.found = (diagnostics){0};
        const int status = refresh_due(&round, *here, &sleep_seconds);
        ingot_close_scope(round.scope);
        if (status > EXIT_NOTHING_RUN || (first && status == EXIT_NOTHING_RUN)) {
            return status;
        }
        sleep((unsigned)sleep_seconds);
    }
}

static int run_refresh(invocation *call)
{
    workspace here = {0};
    run_result result;
    int64_t sleep_seconds = 0;
    if (!command_has(call, "due") && !command_has(call, "watch")) {
        return compile_views(call, &here, keep_view)
                   ? workspace_run(call, &here, &build_task, &result)
                   : command_refuse(call);
    }
    ingot_put(call->scope, call->arguments, "due", ingot_new_boolean(call->scope, true));
    if (!workspace_read_definitions(call, &here)) {
        return command_refuse(call);
    }
    command_show_warnings(call);
    return command_has(call, "watch") ? watch(call, &here)
                                      : refresh_due(call, here, &sleep_seconds);
}

const command refresh_command = {
    .name = "refresh",
    .summary = "Refresh materialized views, incrementally where that is safe.",
    .details = "Builds nothing else. --due and --watch follow each view's refresh_schedule, and "
               "pass over a view\nthat has none. --verify compares each view with its query, as "
               "part of the refresh.",
    .flags =
        SELECTION_FLAGS " due watch full-refresh concurrency fail-fast no-audits"
                        " drop-dependents adopt allow-snapshot-full-refresh allow-published-ddl",
    .plugin_flags = INGOT_FOR_REFRESH,
    .run = run_refresh,
};
