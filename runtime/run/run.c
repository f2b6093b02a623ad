#include "run/run.h"

#include "base/clock.h"
#include "base/signals.h"
#include "connection/own_dialect.h"
#include "execute/versions/ancestry.h"
#include "run/workers.h"
#include "state/records.h"
#include "state/working.h"
#include "tasks/hooks_due.h"
#include "tasks/perform.h"

typedef enum endpoint_use { UNUSED, READ, WRITTEN } endpoint_use;

typedef struct runner {
    ingot_scope *scope;
    run_options options;
    shared_run *shared;
    worker_pool *worker_pool;
    outcome **outcomes; /* by node index; NULL for a node without work */
    outcome **builds; /* the same, without the nodes that have only their deferred audits to run */
    bool *owes;       /* by node index: an earlier build went without some of its audits */
    endpoint_use *uses; /* by endpoint index */
} runner;

static void note_use(runner *self, const endpoint *used, endpoint_use use)
{
    if (used != NULL && self->uses[used->index] < use) {
        self->uses[used->index] = use;
    }
}

/* Whether the audit names a node that this run selects and writes. Being selected is not enough,
 * because a source is selected whenever it is read. */
static bool names_selected(const audit *which)
{
    for (size_t i = 0; i < which->inputs.count; i++) {
        if (which->inputs.items[i]->selected && node_is_written(which->inputs.items[i])) {
            return true;
        }
    }
    return false;
}

/* Lists the node's singular audits that this run must perform. Such an audit belongs to one of the
 * nodes that it names, but is also due when any of the others is built. */
static void list_due_audits(runner *self, outcome *work)
{
    const node *audited = work->node;
    for (size_t i = 0; i < audited->audits.count; i++) {
        const audit *which = audited->audits.items[i];
        if (which->singular && !which->deferred && which->inputs.count > 0 &&
            (audited->selected || self->owes[audited->index] || names_selected(which))) {
            INGOT_PUSH(self->scope, work->due, which);
        }
    }
}

/* NULL if the node has nothing to do. */
static outcome *find_work(runner *self, const run_request *request, const node *candidate)
{
    const bool audits = !self->options.no_audits;
    const bool is_needed = candidate->selected && request->task->applies_to(candidate);
    const bool writes = is_needed && node_is_written(candidate);
    const bool owes = audits && ingot_contains(&request->unaudited, candidate->name);
    outcome work = {.node = candidate, .worker = -1, .rows = -1};
    self->owes[candidate->index] = owes;
    if (audits && request->task->runs_audits) {
        list_due_audits(self, &work);
    }
    const bool is_scheduled = writes || (audits && is_needed) || work.due.count > 0;
    if (!is_scheduled && !(owes && perform_has_deferred_audits(candidate))) {
        return NULL;
    }
    work.status = is_scheduled ? OUTCOME_SKIPPED : OUTCOME_SUCCESS;
    work.fields = ingot_new_value(self->scope, INGOT_MAPPING);
    ingot_put_text(self->scope, work.fields, "action", is_needed ? NULL : "audit");
    if (is_needed && candidate->kind == NODE_MODEL) {
        /* It stays in the results until the hooks have run, even if the model is skipped. */
        ingot_put(self->scope, work.fields, POST_HOOKS_DUE,
                  ingot_get(request->post_hooks_due, candidate->name));
    }

    note_use(self, candidate->endpoint, writes ? WRITTEN : READ);
    note_use(self, candidate->engine, READ);
    for (size_t i = 0; i < candidate->inputs.count; i++) {
        note_use(self, candidate->inputs.items[i]->endpoint, READ);
    }
    return memcpy(INGOT_NEW(self->scope, outcome), &work, sizeof work);
}

static void list_work(runner *self, const run_request *request, run_result *result)
{
    const compiled_project *compiled = request->compiled;
    self->outcomes = ingot_allocate(self->scope, (compiled->nodes.count + 1) * sizeof(outcome *));
    self->builds = ingot_allocate(self->scope, (compiled->nodes.count + 1) * sizeof(outcome *));
    self->owes = ingot_allocate(self->scope, compiled->nodes.count + 1);
    self->uses =
        ingot_allocate(self->scope, (compiled->endpoints.count + 1) * sizeof(endpoint_use));
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        outcome *work = find_work(self, request, compiled->nodes.items[i]);
        if (work != NULL) {
            self->outcomes[i] = work;
            self->builds[i] = work->status == OUTCOME_SKIPPED ? work : NULL;
            INGOT_PUSH(self->scope, result->outcomes, work);
        }
    }
}

static int count_workers(const runner *self, const run_request *request, const run_result *result)
{
    int64_t workers = self->options.concurrency > 0 ? self->options.concurrency
                                                    : request->compiled->project->concurrency;
    for (size_t i = 0; i < result->outcomes.count; i++) {
        /* Binding defines functions for a moment, which two workers cannot both do. */
        if (result->outcomes.items[i]->node->kind == NODE_FUNCTION && !request->task->builds) {
            workers = 1;
        }
    }
    workers = workers < (int64_t)result->outcomes.count ? workers : (int64_t)result->outcomes.count;
    return workers > 1 ? (int)workers : 1;
}

/* Whether any selected model accumulates rows or feeds one that does. Such a model may miss the
 * rows of a transaction that is still open. */
static bool may_miss_rows(const compiled_project *compiled)
{
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        const node *model = compiled->nodes.items[i];
        if (model->selected && (model->logic.accumulates || model->logic.is_gathered ||
                                ingot_get(model->header, "cursor") != NULL)) {
            return true;
        }
    }
    return false;
}

/* Reaches every engine and its state before anything runs. */
static ingot_status open_endpoints(const runner *self, connection_set *connections)
{
    const shared_run *shared = self->shared;
    const bool uses_state = shared->task->reads_state;
    const bool lists_transactions = uses_state && may_miss_rows(shared->compiled);
    for (size_t i = 0; i < shared->compiled->endpoints.count; i++) {
        ingot_connection *connection = NULL;
        if (self->uses[i] != UNUSED) {
            INGOT_TRY(
                connection_set_get(connections, shared->compiled->endpoints.items[i], &connection));
        }
        if (self->uses[i] == WRITTEN && uses_state) {
            INGOT_TRY(state_open(connection, shared->task->builds));
        }
        if (connection != NULL && lists_transactions &&
            connection->engine->list_transactions != NULL) {
            INGOT_TRY(
                connection->engine->list_transactions(connection, &shared->open_transactions[i]));
        }
    }
    return INGOT_OK;
}

/* Drops the working relations that dead runs left. This comes last, so that the sessions of a run
 * that was killed just before have had time to end. */
static void sweep(const runner *self, connection_set *connections)
{
    const compiled_project *compiled = self->shared->compiled;
    for (size_t i = 0; i < compiled->endpoints.count; i++) {
        ingot_connection *connection = NULL;
        if (self->uses[i] == WRITTEN &&
            connection_set_get(connections, compiled->endpoints.items[i], &connection) ==
                INGOT_OK) {
            const ingot_dialect *own = connection_use_dialect(connection);
            /* Whatever it cannot clear stays recorded for the next run. */
            working_sweep(connection);
            ingot_use_dialect(connection->scope, own);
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

static bool owes_deferred_audits(const runner *self, const outcome *ended)
{
    return self->shared->task->builds && ended->status == OUTCOME_SUCCESS &&
           (ended->node->selected || self->owes[ended->node->index]);
}

static void run_deferred_audits(const runner *self)
{
    const node_list *nodes = &self->shared->compiled->nodes;
    outcome **due = ingot_allocate(self->scope, (nodes->count + 1) * sizeof(outcome *));
    bool any = false;
    for (size_t i = 0; i < nodes->count; i++) {
        outcome *built = self->outcomes[i];
        if (built != NULL && owes_deferred_audits(self, built) &&
            perform_has_deferred_audits(built->node) && inputs_are_built(self, built->node)) {
            due[i] = built;
            any = true;
        }
    }
    if (any && !self->shared->options.no_audits) {
        workers_work(self->worker_pool, perform_deferred_audits, nodes, due);
    }
}

static bool names_built(const runner *self, const audit *which)
{
    for (size_t i = 0; i < which->inputs.count; i++) {
        const outcome *input = self->outcomes[which->inputs.items[i]->index];
        if (input != NULL && input->status == OUTCOME_SUCCESS) {
            return true;
        }
    }
    return false;
}

/* An audit is not missed if none of the models that it names was built. */
static bool was_missed(const runner *self, const outcome *ended, const audit *which)
{
    const bool was_due = which->deferred
                             ? owes_deferred_audits(self, ended)
                             : outcome_has_due(ended, which) &&
                                   (ended->status == OUTCOME_SUCCESS || names_built(self, which));
    return was_due && outcome_find_audit(ended, which) == NULL;
}

/* Warns of audits that did not run, and lists them in the model's results, where --retry finds
 * them. The model's status does not change. */
static void warn_of_missed_audits(const runner *self, const run_observer *observer, outcome *built)
{
    const char *remedy =
        self->shared->task->builds ? "; \"ingot build --retry\" runs it when they are" : "";
    ingot_names missed = {0};
    for (size_t i = 0; i < built->node->audits.count; i++) {
        const audit *which = built->node->audits.items[i];
        if (was_missed(self, built, which)) {
            const char *text = ingot_format(
                self->scope,
                "audit \"%s\" did not run, because not all models that it names were built%s",
                which->name, remedy);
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
    connection_set *connections = workers_connections(self->worker_pool);
    const borrower supervisor = {.scope = self->scope};
    connection_set_lend(connections, &supervisor);
    const ingot_status status = open_endpoints(self, connections);
    connection_set_return(connections);
    INGOT_TRY(status);

    if (request->observer.begun != NULL) {
        request->observer.begun(request->observer.argument, total);
    }
    workers_work(self->worker_pool, perform_task, &request->compiled->nodes, self->builds);
    if (request->task->builds && !pool_is_cancelled(self->shared->pool)) {
        run_deferred_audits(self);
        connection_set_lend(connections, &supervisor);
        sweep(self, connections);
        connection_set_return(connections);
        connection_set_settle(connections, self->scope);
    }
    const bool audits = !self->shared->options.no_audits;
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
    runner self = {.scope = scope,
                   .options = run_options_read(request->arguments),
                   .shared = INGOT_NEW(scope, shared_run)};
    *result = (run_result){
        .compiled = request->compiled, .task = request->task, .started_at = clock_now()};
    list_work(&self, request, result);
    result->workers = count_workers(&self, request, result);

    /* Connections end with the run; its results stay with the caller. */
    ingot_scope *connected = ingot_open_scope(scope);
    *self.shared = (shared_run){.compiled = request->compiled,
                                .task = request->task,
                                .arguments = request->arguments,
                                .options = self.options,
                                .started_at = result->started_at,
                                .pool = request->pool != NULL
                                            ? request->pool
                                            : pool_new(connected, &request->compiled->endpoints,
                                                       &request->compiled->project->settings),
                                .ancestry = ancestry_new(scope, request->compiled),
                                .interceptor = request->interceptor};
    shared_open(self.shared, scope);
    self.worker_pool = workers_new(scope, self.shared, &request->observer, result->workers);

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
