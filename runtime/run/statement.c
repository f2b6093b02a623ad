#include "run/statement.h"

#include "base/signals.h"
#include "run/workers.h"
#include "tasks/perform.h"
#include "tasks/tasks.h"

ingot_status run_statement(ingot_scope *scope, const compiled_project *compiled,
                           const ingot_value *arguments, const sql_template *sql, bool *sent,
                           const ingot_rows **rows)
{
    /* It runs as a project of one node, so that an interrupt cancels it like any model. */
    const char *schema = compiled->project->schema;
    const node statement = {
        .name = "query",
        .header = ingot_new_value(scope, INGOT_MAPPING),
        .materialized = "query",
        .endpoint = compiled->endpoint,
        .relation = ingot_new_relation(
            scope, schema != NULL ? schema : compiled->endpoint->adapter->default_schema, "query"),
        .query = sql,
        .selected = true,
    };
    const node *only = &statement;
    outcome result = {.node = only, .worker = -1, .fields = ingot_new_value(scope, INGOT_MAPPING)};
    outcome *outcomes = &result;
    const node_list nodes = {&only, 1, 0};

    ingot_scope *connected = ingot_open_scope(scope);
    shared_run *shared = INGOT_NEW(scope, shared_run);
    *shared = (shared_run){
        .compiled = compiled,
        .task = &query_task,
        .arguments = arguments,
        .options = run_options_read(arguments),
        .pool = pool_new(connected, &compiled->endpoints, &compiled->project->settings)};
    shared_open(shared, scope);
    const run_observer silent = {0};
    worker_pool *team = workers_new(scope, shared, &silent, 1);
    connection_set *connections = workers_connections(team);
    ingot_connection *connection = NULL;

    signals_defer(true);
    connection_set_lend(connections, &(borrower){.scope = scope});
    *sent = connection_set_get(connections, compiled->endpoint, &connection) == INGOT_OK;
    connection_set_return(connections);
    if (*sent) {
        workers_work(team, perform_task, &nodes, &outcomes);
    }
    ingot_close_scope(connected);
    signals_defer(false);

    *rows = result.answer;
    if (result.errors.count > 0) {
        ingot_copy_error(scope, result.errors.items[0]);
    }
    return result.status == OUTCOME_SUCCESS ? INGOT_OK : INGOT_FAILED;
}
