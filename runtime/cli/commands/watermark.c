/* Shows and moves the watermarks of the models whose materialization names a `watermark_column`.
 * Each is in that materialization's state for the destination, under `watermarks` and the model. */
#include "cli/workspace.h"
#include "connection/pool.h"
#include "report/rows.h"
#include "state/records.h"

#include "connection/own_dialect.h"

static node_list watermarked_sinks(ingot_scope *scope, const compiled_project *compiled)
{
    node_list sinks = {0};
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        const node *candidate = compiled->nodes.items[i];
        if (candidate->watermark_column != NULL) {
            INGOT_PUSH(scope, sinks, candidate);
        }
    }
    return sinks;
}

static ingot_status find_sink(ingot_scope *scope, const node_list *sinks, const char *name,
                              const node **sink)
{
    ingot_names names = {0};
    for (size_t i = 0; i < sinks->count; i++) {
        if (ingot_equal(sinks->items[i]->name, name)) {
            *sink = sinks->items[i];
            return INGOT_OK;
        }
        INGOT_PUSH(scope, names, sinks->items[i]->name);
    }
    ingot_fail(scope, "unknown_sink", "\"%s\" is not a sink of mode incremental_append", name);
    ingot_suggest(scope, name, &names);
    return INGOT_FAILED;
}

static ingot_status read_watermark(connection_set *set, const node *sink, const char **value)
{
    ingot_connection *connection = NULL;
    ingot_records records = {0};
    ingot_value *record = NULL;
    INGOT_TRY(connection_set_get(set, sink->endpoint, &connection));
    connection_use_dialect(connection);
    INGOT_TRY(state_open(connection, false));
    INGOT_TRY(connection->engine->read_records(connection, NULL, sink->relation, &records));
    INGOT_TRY(state_parse(connection->scope, &records, RECORD_DESTINATION, &record));
    const ingot_value *all = ingot_get(state_get_kept(record, sink->materialized), "watermarks");
    *value = ingot_get_text(ingot_get(all, sink->name), "value", NULL);
    return INGOT_OK;
}

/* A value that the column cannot hold would otherwise only fail the next build. */
static ingot_status check_value(ingot_connection *connection, const node *sink,
                                const ingot_relation *table, const char *value)
{
    ingot_scope *scope = connection->scope;
    const ingot_column *column = ingot_find_column(&table->columns, sink->watermark_column);
    if (value == NULL || column == NULL) {
        return INGOT_OK;
    }
    const ingot_status status =
        ingot_execute(connection, ingot_sql(scope, "SELECT CAST(%L AS %s)", value, column->type));
    if (status != INGOT_FAILED) {
        return status;
    }
    const char *cause = scope->error->message;
    ingot_fail(scope, "usage", "\"%s\" is not a value of column \"%s\", which is %s", value,
               column->name, column->type);
    return ingot_set_detail(scope, cause);
}

static ingot_value *copy_or_new(ingot_scope *scope, const ingot_value *mapping)
{
    return mapping != NULL ? ingot_copy_value(scope, mapping)
                           : ingot_new_value(scope, INGOT_MAPPING);
}

static ingot_status write_claimed(ingot_connection *connection, const node *sink,
                                  const ingot_claim *claim, const char *value)
{
    ingot_scope *scope = connection->scope;
    ingot_value *record = NULL;
    INGOT_TRY(state_parse(scope, &claim->records, RECORD_DESTINATION, &record));
    if (ingot_get(record, "project") != NULL && !state_is_ours(record, connection->settings)) {
        ingot_fail(scope, "not_ours", "\"%s\" was built by target \"%s\" of project \"%s\"",
                   ingot_display(scope, sink->relation), ingot_get_text(record, "target", ""),
                   ingot_get_text(record, "project", ""));
        return ingot_hint(scope,
                          "run the command there, or take the table over with build --adopt");
    }
    INGOT_TRY(check_value(connection, sink, claim->destination, value));

    ingot_value *kept = copy_or_new(scope, state_get_kept(record, sink->materialized));
    ingot_value *all = copy_or_new(scope, ingot_get(kept, "watermarks"));
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "value", value);
    /* An entry without a value tells the sink that the reset was deliberate. */
    ingot_put(scope, all, sink->name, entry);
    ingot_put(scope, kept, "watermarks", all);
    state_set_kept(scope, record, sink->materialized, kept);
    INGOT_TRY(ingot_connection_begin(connection, 0));
    return ingot_connection_end(
        connection, state_write(connection, sink->relation, RECORD_DESTINATION, record));
}

/* Writes under the destination's claim, so that a running build cannot overwrite the value. NULL
 * resets the watermark. */
static ingot_status write_watermark(connection_set *set, const node *sink, const char *value)
{
    ingot_connection *connection = NULL;
    INGOT_TRY(connection_set_get(set, sink->endpoint, &connection));
    connection_use_dialect(connection);
    INGOT_TRY(state_open(connection, true));
    ingot_claim claim = state_new_claim(connection->scope, sink->relation);
    INGOT_TRY(state_claim(connection, &claim));
    return state_release(connection, write_claimed(connection, sink, &claim, value));
}

static ingot_status show_watermarks(invocation *call, connection_set *set, const node_list *sinks)
{
    static const char *const headings[] = {"name", "destination", "column", "value"};
    ingot_scope *scope = call->scope;
    ingot_rows table = {.size = sizeof table, .count = sinks->count};
    ingot_names cells = {0};
    for (size_t i = 0; i < INGOT_COUNT(headings); i++) {
        INGOT_PUSH(
            scope, table.columns,
            INGOT_MAKE(scope, ingot_column, .name = headings[i], .family = INGOT_FAMILY_TEXT));
    }
    for (size_t i = 0; i < sinks->count; i++) {
        const node *sink = sinks->items[i];
        const char *value = NULL;
        INGOT_TRY(read_watermark(set, sink, &value));
        INGOT_PUSH(scope, cells, sink->name);
        INGOT_PUSH(scope, cells, ingot_display(scope, sink->relation));
        INGOT_PUSH(scope, cells, sink->watermark_column);
        INGOT_PUSH(scope, cells, value);
    }
    table.cells = cells.items;

    if (!command_has(call, "json")) {
        console_rows(call->console, &table, "table");
        return INGOT_OK;
    }
    ingot_value *list = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < table.count; i++) {
        INGOT_PUSH(scope, list->items, rows_to_mapping(scope, &table, i));
    }
    ingot_value *document = command_document(call);
    ingot_put(scope, document, "watermarks", list);
    console_json(call->console, document);
    return INGOT_OK;
}

static ingot_status act(invocation *call, const compiled_project *compiled)
{
    ingot_scope *scope = call->scope;
    const ingot_names *operands = &call->operands;
    node_list sinks = watermarked_sinks(scope, compiled);
    connection_set *set =
        pool_add_set(pool_new(scope, &compiled->endpoints, &compiled->project->settings));
    connection_set_lend(set, &(borrower){.scope = scope});
    if (operands->count > 1) {
        const node *sink = NULL;
        INGOT_TRY(find_sink(scope, &sinks, operands->items[1], &sink));
        INGOT_TRY(write_watermark(set, sink, operands->count > 2 ? operands->items[2] : NULL));
        sinks.items[0] = sink;
        sinks.count = 1;
    }
    return show_watermarks(call, set, &sinks);
}

static int run_watermark(invocation *call)
{
    const char *action = call->operands.count > 0 ? call->operands.items[0] : NULL;
    const size_t operands = ingot_equal(action, "set") ? 2 : (size_t)ingot_equal(action, "reset");
    workspace here = {0};
    if (command_action(call, "list reset set", operands, operands, &action) != INGOT_OK ||
        !workspace_compile(call, &here) || act(call, here.compiled) != INGOT_OK) {
        return command_refuse(call);
    }
    return EXIT_DONE;
}

const command watermark_command = {
    .name = "watermark",
    .operands = "list | reset NAME | set NAME VALUE",
    .summary = "Show or move the watermarks of incremental_append sinks.",
    .details = "A sink adds the rows past its watermark, and those that arrive late at it.\n\n"
               "  list   show each sink's watermark\n"
               "  reset  forget it, so that the next build adds every row again\n"
               "  set    make the next build add the rows past VALUE",
    .run = run_watermark,
};
