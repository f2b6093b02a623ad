#include "run/run.h"

#include "base/clock.h"
#include "base/signals.h"
#include "changes/services.h"
#include "context/ancestry.h"
#include "context/building.h"
#include "context/perform.h"
#include "cursor/services.h"
#include "run/crew.h"
#include "warehouse/state.h"
#include "warehouse/working.h"

typedef enum catalog_use { UNUSED, READ, WRITTEN } catalog_use;

typedef struct runner {
    ingot_scope *scope;
    shared_run *shared;
    crew *crew;
    outcome **outcomes; /* by node index; NULL for a node without work */
    outcome **builds;  /* the same, without the nodes that have only their deferred audits to run */
    catalog_use *uses; /* by catalog index */
} runner;

static void note_use(runner *self, const catalog *used, catalog_use use)
{
    if (used != NULL && self->uses[used->index] < use) {
        self->uses[used->index] = use;
    }
}

static bool owes_audits(const runner *self, const run_request *request, const node *candidate)
{
    return request->task == TASK_BUILD && perform_has_deferred_audits(candidate) &&
           ingot_contains(&request->unaudited, ingot_redact(self->scope, candidate->name));
}

static void list_work(runner *self, const run_request *request, run_result *result)
{
    const compiled_project *compiled = request->compiled;
    const bool audits = !ingot_get_boolean(request->arguments, "no_audits", false);
    self->outcomes = ingot_allocate(self->scope, (compiled->nodes.count + 1) * sizeof(outcome *));
    self->builds = ingot_allocate(self->scope, (compiled->nodes.count + 1) * sizeof(outcome *));
    self->uses = ingot_allocate(self->scope, (compiled->catalogs.count + 1) * sizeof(catalog_use));
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        const node *candidate = compiled->nodes.items[i];
        const bool is_needed = perform_is_needed(candidate, request->task);
        const bool writes = is_needed && building_writes(candidate);
        if (!writes && !(audits && (is_needed || owes_audits(self, request, candidate)))) {
            continue;
        }
        outcome *work = INGOT_NEW(self->scope, outcome);
        *work = (outcome){.node = candidate,
                          .status = is_needed ? OUTCOME_SKIPPED : OUTCOME_SUCCESS,
                          .worker = -1,
                          .rows = -1,
                          .fields = ingot_new_value(self->scope, INGOT_MAPPING)};
        ingot_put_text(self->scope, work->fields, "action", is_needed ? NULL : "audit");
        self->outcomes[i] = work;
        self->builds[i] = is_needed ? work : NULL;
        INGOT_PUSH(self->scope, result->outcomes, work);

        note_use(self, candidate->catalog, writes ? WRITTEN : READ);
        note_use(self, candidate->engine, READ);
        for (size_t j = 0; j < candidate->inputs.count; j++) {
            note_use(self, candidate->inputs.items[j]->catalog, READ);
        }
    }
}

static int count_workers(const run_request *request, const run_result *result)
{
    int64_t workers = ingot_get_integer(request->arguments, "concurrency",
                                        request->compiled->project->concurrency);
    for (size_t i = 0; i < result->outcomes.count; i++) {
        /* Binding defines functions for a moment, which two workers cannot both do. */
        if (result->outcomes.items[i]->node->kind == NODE_FUNCTION && request->task != TASK_BUILD) {
            workers = 1;
        }
    }
    workers = workers < (int64_t)result->outcomes.count ? workers : (int64_t)result->outcomes.count;
    return workers > 1 ? (int)workers : 1;
}

static bool has_cursor(const compiled_project *compiled)
{
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        const node *model = compiled->nodes.items[i];
        if (model->selected && (model->traits & INGOT_TAKES_CURSOR) != 0 &&
            ingot_get(model->header, "cursor") != NULL) {
            return true;
        }
    }
    return false;
}

/* Reaches every engine and its state before anything runs. */
static ingot_status open_catalogs(const runner *self, connection_set *connections)
{
    const shared_run *shared = self->shared;
    const bool uses_state = shared->task == TASK_BUILD || shared->task == TASK_PLAN;
    const bool lists_transactions = uses_state && has_cursor(shared->compiled);
    for (size_t i = 0; i < shared->compiled->catalogs.count; i++) {
        ingot_connection *connection = NULL;
        if (self->uses[i] != UNUSED) {
            INGOT_TRY(
                connection_set_get(connections, shared->compiled->catalogs.items[i], &connection));
        }
        if (self->uses[i] == WRITTEN && uses_state) {
            INGOT_TRY(state_open(connection, shared->task == TASK_BUILD));
        }
        if (connection != NULL && lists_transactions &&
            connection->engine->list_transactions != NULL) {
            INGOT_TRY(
                connection->engine->list_transactions(connection, &shared->open_transactions[i]));
        }
    }
    return INGOT_OK;
}

/* It comes last, so that the sessions of a run that was killed just before have had time to end. */
static void sweep(const runner *self, connection_set *connections)
{
    const compiled_project *compiled = self->shared->compiled;
    for (size_t i = 0; i < compiled->catalogs.count; i++) {
        ingot_connection *connection = NULL;
        if (self->uses[i] == WRITTEN &&
            connection_set_get(connections, compiled->catalogs.items[i], &connection) == INGOT_OK) {
            /* Whatever it cannot clear stays recorded for the next run. */
            working_sweep(connection);
        }
    }
    self->scope->error = NULL;
}

static bool inputs_are_built(const runner *self, const node *audited)
{
    for (size_t i = 0; i < audited->audits.count; i++) {
        const audit *which = audited->audits.items[i];
        for (size_t j = 0; which->deferred && j < which->inputs.count; j++) {
            const outcome *input = self->outcomes[which->inputs.items[j]->index];
            if (input != NULL && input->status != OUTCOME_SUCCESS) {
                return false;
            }
        }
    }
    return true;
}

static void run_deferred_audits(const runner *self)
{
    const node_list *nodes = &self->shared->compiled->nodes;
    outcome **due = ingot_allocate(self->scope, (nodes->count + 1) * sizeof(outcome *));
    bool any = false;
    for (size_t i = 0; i < nodes->count; i++) {
        outcome *built = self->outcomes[i];
        if (built != NULL && built->status == OUTCOME_SUCCESS &&
            perform_has_deferred_audits(built->node) && inputs_are_built(self, built->node)) {
            due[i] = built;
            any = true;
        }
    }
    if (any && !shared_has_flag(self->shared, "no_audits")) {
        crew_work(self->crew, perform_deferred_audits, nodes, due);
    }
}

/* The model counts as built. --retry finds these in its results, and runs them alone. */
static void warn_of_missed_audits(const runner *self, const run_observer *observer, outcome *built)
{
    ingot_names missed = {0};
    for (size_t i = 0; built->status == OUTCOME_SUCCESS && i < built->node->audits.count; i++) {
        const audit *which = built->node->audits.items[i];
        if (which->deferred && outcome_find_audit(built, which) == NULL) {
            const char *text =
                ingot_format(self->scope,
                             "audit \"%s\" did not run, because other models were not built; "
                             "\"ingot build --retry\" runs it when they are",
                             which->name);
            INGOT_PUSH(self->scope, built->log, (log_line){INGOT_LOG_WARNING, text});
            INGOT_PUSH(self->scope, missed, which->name);
        }
    }
    if (missed.count == 0) {
        return;
    }
    ingot_put(self->scope, built->fields, "missed_audits", ingot_new_names(self->scope, &missed));
    if (observer->finished != NULL) {
        observer->finished(observer->argument, built);
    }
}

static ingot_status run_connected(const runner *self, const run_request *request, size_t total)
{
    connection_set *connections = crew_connections(self->crew);
    const borrower supervisor = {.scope = self->scope};
    connection_set_lend(connections, &supervisor);
    const ingot_status status = open_catalogs(self, connections);
    connection_set_return(connections);
    INGOT_TRY(status);

    if (request->observer.begun != NULL) {
        request->observer.begun(request->observer.argument, total);
    }
    crew_work(self->crew, perform_task, &request->compiled->nodes, self->builds);
    if (request->task == TASK_BUILD && !pool_is_cancelled(self->shared->pool)) {
        run_deferred_audits(self);
        connection_set_lend(connections, &supervisor);
        sweep(self, connections);
        connection_set_return(connections);
        connection_set_settle(connections, self->scope);
    }
    const bool audits = request->task == TASK_BUILD && !shared_has_flag(self->shared, "no_audits");
    for (size_t i = 0; audits && i < request->compiled->nodes.count; i++) {
        if (self->outcomes[i] != NULL) {
            warn_of_missed_audits(self, &request->observer, self->outcomes[i]);
        }
    }
    return INGOT_OK;
}

ingot_status run_project(ingot_scope *scope, const run_request *request, run_result *result)
{
    const int64_t began = clock_monotonic();
    runner self = {.scope = scope, .shared = INGOT_NEW(scope, shared_run)};
    *result = (run_result){
        .compiled = request->compiled, .task = request->task, .started_at = clock_now()};
    list_work(&self, request, result);
    result->workers = count_workers(request, result);

    /* Connections end with the run; its results stay with the caller. */
    ingot_scope *connected = ingot_open_scope(scope);
    *self.shared = (shared_run){
        .compiled = request->compiled,
        .task = request->task,
        .arguments = request->arguments,
        .started_at = result->started_at,
        .pool = request->pool != NULL ? request->pool : pool_new(connected, request->compiled),
        .cursors = &cursor_services,
        .changes = &change_services,
        .ancestry = ancestry_new(scope, request->compiled),
        .interceptor = request->interceptor};
    shared_open(self.shared, scope);
    self.crew = crew_new(scope, self.shared, &request->observer, result->workers);

    signals_defer(true);
    const ingot_status status = run_connected(&self, request, result->outcomes.count);
    ingot_close_scope(connected);
    signals_defer(false);

    result->interrupted = signals_interrupt() != 0;
    result->failed = result->interrupted;
    for (size_t i = 0; i < result->outcomes.count; i++) {
        result->failed |= result->outcomes.items[i]->status != OUTCOME_SUCCESS;
    }
    result->duration_us = clock_monotonic() - began;
    return status;
}
