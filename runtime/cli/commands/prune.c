#include "state/prune.h"
#include "cli/workspace.h"

#include "connection/own_dialect.h"

typedef struct pruner {
    invocation *call;
    connection_set *connections;
    orphan_list orphans;
    const ingot_error **failures; /* for each orphan */
} pruner;

static ingot_status find_orphans(pruner *self, const compiled_project *compiled)
{
    bool *used = ingot_allocate(self->call->scope, compiled->endpoints.count + 1);
    used[compiled->endpoint->index] = true;
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        used[compiled->nodes.items[i]->endpoint->index] |=
            compiled->nodes.items[i]->kind == NODE_MODEL;
    }
    for (size_t i = 0; i < compiled->endpoints.count; i++) {
        const endpoint *where = compiled->endpoints.items[i];
        ingot_connection *connection = NULL;
        if (used[i]) {
            INGOT_TRY(connection_set_get(self->connections, where, &connection));
            connection_use_dialect(connection);
            const run_options options = run_options_read(self->call->arguments);
            INGOT_TRY(prune_find(connection, compiled, where, &options, &self->orphans));
        }
    }
    return INGOT_OK;
}

static const ingot_error *drop(const pruner *self, const orphan *doomed)
{
    ingot_connection *connection = NULL;
    ingot_use_dialect(self->call->scope, doomed->endpoint->adapter->sql_dialect);
    const bool dropped =
        connection_set_get(self->connections, doomed->endpoint, &connection) == INGOT_OK &&
        prune_drop(connection, doomed) == INGOT_OK;
    return dropped ? NULL : self->call->scope->error;
}

/* Change capture goes first. An orphan that another reads goes in a later pass than its reader. */
static void drop_orphans(pruner *self)
{
    bool progressed = false;
    for (size_t i = self->orphans.count; i-- > 0;) {
        if (self->orphans.items[i].kept == NULL) {
            self->failures[i] = drop(self, &self->orphans.items[i]);
            progressed |= self->failures[i] == NULL;
        }
    }
    while (progressed) {
        progressed = false;
        for (size_t i = 0; i < self->orphans.count; i++) {
            if (self->failures[i] != NULL &&
                ingot_equal(self->failures[i]->code, "dependent_views")) {
                self->failures[i] = drop(self, &self->orphans.items[i]);
                progressed |= self->failures[i] == NULL;
            }
        }
    }
}

static ingot_value *show_orphan(const pruner *self, const orphan *found, const ingot_error *failure)
{
    ingot_scope *scope = self->call->scope;
    const char *reason = failure != NULL ? failure->message : found->kept;
    const char *status = failure != NULL                  ? "failed"
                         : found->kept != NULL            ? "kept"
                         : command_has(self->call, "yes") ? "dropped"
                                                          : "unused";
    console_print(self->call->console, "%-8s %s (%s of \"%s\")%s%s", status,
                  ingot_display(scope, found->relation), found->kind, found->model,
                  reason != NULL ? ": " : "", reason != NULL ? reason : "");
    if (failure != NULL) {
        console_error(self->call->console, failure);
    }
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "schema", found->relation->schema);
    ingot_put_text(scope, entry, "name", found->relation->name);
    ingot_put_text(scope, entry, "connection", found->endpoint->name);
    ingot_put_text(scope, entry, "kind", found->kind);
    ingot_put_text(scope, entry, "model", found->model);
    ingot_put_text(scope, entry, "status", status);
    ingot_put_text(scope, entry, "reason", reason);
    return entry;
}

static int show_orphans(const pruner *self)
{
    invocation *call = self->call;
    ingot_value *entries = ingot_new_value(call->scope, INGOT_SEQUENCE);
    bool failed = false;
    bool droppable = false;
    for (size_t i = 0; i < self->orphans.count; i++) {
        if (orphan_is_gone(&self->orphans.items[i]) && self->failures[i] == NULL) {
            continue;
        }
        INGOT_PUSH(call->scope, entries->items,
                   show_orphan(self, &self->orphans.items[i], self->failures[i]));
        failed |= self->failures[i] != NULL;
        droppable |= self->orphans.items[i].kept == NULL;
    }
    if (!droppable) {
        console_say(call->console, "Nothing to prune.");
    } else if (!command_has(call, "yes")) {
        console_say(call->console, "Nothing was changed. Add --yes to drop what is unused.");
    }
    ingot_value *document = command_document(call);
    ingot_put_text(call->scope, document, "status", failed ? "failed" : "success");
    ingot_put(call->scope, document, "relations", entries);
    return command_answer(call, document, failed ? EXIT_MODEL_FAILED : EXIT_DONE);
}

static void show_warning(void *argument, int32_t level, const char *message)
{
    const invocation *call = argument;
    if (level == INGOT_LOG_WARNING || level == INGOT_LOG_NOTICE) {
        console_warning(call->console,
                        &(ingot_error){.size = sizeof(ingot_error), .message = message});
    }
}

static int run_prune(invocation *call)
{
    ingot_scope *scope = call->scope;
    workspace here = {0};
    if (!workspace_compile(call, &here)) {
        return command_refuse(call);
    }
    pruner self = {.call = call,
                   .connections = pool_add_set(pool_new(scope, &here.compiled->endpoints,
                                                        &here.compiled->project->settings))};
    connection_set_lend(self.connections,
                        &(borrower){.scope = scope, .log = show_warning, .argument = call});
    if (find_orphans(&self, here.compiled) != INGOT_OK) {
        return command_refuse(call);
    }
    self.failures = ingot_allocate(scope, (self.orphans.count + 1) * sizeof *self.failures);
    if (command_has(call, "yes")) {
        drop_orphans(&self);
    }
    return show_orphans(&self);
}

const command prune_command = {
    .name = "prune",
    .summary = "List what Ingot built and no model names any more; drop it with --yes.",
    .details =
        "It looks only at what this project built for this target, and at change capture that\n"
        "no materialized view needs. A snapshot's history is kept unless the flag says so.",
    .flags = "yes allow-snapshot-full-refresh",
    .run = run_prune,
};
