#include "project/connections.h"

#include "plugin/options.h"
#include "project/credentials.h"
#include "sql/literal.h"

static const connection_definition *read_connection(ingot_scope *scope, project *self,
                                                    ingot_value *options)
{
    diagnostics postponed = {0};
    const ingot_value *adapter = ingot_get(options, "adapter");
    adapter = adapter != NULL ? adapter : ingot_get(self->document, "adapter");
    substitution_apply_to_connection(self->substitution, options, &postponed);
    credentials_conceal(scope, options);
    ingot_put(scope, options, "adapter", NULL);

    connection_definition *connection = INGOT_NEW(scope, connection_definition);
    *connection = (connection_definition){
        .name = options->key,
        .adapter = literal_is_scalar(adapter) ? adapter->text : literal_describe(scope, adapter),
        .options = options,
        .place = adapter->place.file != NULL ? adapter->place : options->place,
        .unusable = postponed.errors,
    };
    return connection;
}

static ingot_status choose_connection(ingot_scope *scope, project *self, const ingot_value *target)
{
    const char *wanted = ingot_get_text(target, "connection", NULL);
    ingot_names names = {0};
    for (size_t i = 0; i < self->connections.count; i++) {
        const connection_definition *candidate = self->connections.items[i];
        if (wanted == NULL ? self->connections.count == 1 : ingot_equal(candidate->name, wanted)) {
            self->connection = candidate;
            return INGOT_OK;
        }
        INGOT_PUSH(scope, names, candidate->name);
    }
    if (wanted != NULL) {
        ingot_fail_at(scope, ingot_place_of(target, "connection"), "unknown_connection",
                      "unknown connection \"%s\"", wanted);
        ingot_hint(scope, "add [connections.%s] to %s", wanted, self->file);
        return ingot_suggest(scope, wanted, &names);
    }
    if (names.count > 0) {
        ingot_fail_at(scope, target != NULL ? target->place : self->connections.items[1]->place,
                      "ambiguous_connection", "target \"%s\" does not say which connection it uses",
                      self->settings.target);
        return ingot_hint(scope, "under [targets.%s], set `connection` to one of: %s",
                          self->settings.target, ingot_join(scope, &names, ", "));
    }
    connection_definition *private_server = INGOT_NEW(scope, connection_definition);
    private_server->name = "default";
    private_server->adapter = ingot_get_text(self->document, "adapter", NULL);
    private_server->place = ingot_place_of(self->document, "adapter");
    INGOT_PUSH(scope, self->connections, private_server);
    self->connection = private_server;
    return INGOT_OK;
}

void connections_read(ingot_scope *scope, project *self, ingot_value *declared,
                      const ingot_value *target, diagnostics *found)
{
    for (size_t i = 0; declared != NULL && i < declared->items.count; i++) {
        ingot_value *options = declared->items.items[i];
        if (options->type != INGOT_MAPPING) {
            ingot_fail_at(scope, options->key_place, "invalid_option",
                          "connection \"%s\" must be a table", options->key);
            diagnostics_collect(found, scope,
                                ingot_hint(scope, "put its keys under [connections.NAME]"));
            return;
        }
        INGOT_PUSH(scope, self->connections, read_connection(scope, self, options));
    }
    if (diagnostics_collect(found, scope, choose_connection(scope, self, target))) {
        for (size_t i = 0; i < self->connection->unusable.count; i++) {
            INGOT_PUSH(scope, found->errors, self->connection->unusable.items[i]);
        }
    }
}
