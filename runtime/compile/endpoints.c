#include "compile/endpoints.h"

#include "base/text.h"

static const struct {
    uint64_t capability;
    const char *ability;
} abilities[] = {
    {INGOT_CAN_QUERY, "run queries"},
    {INGOT_CAN_SAVEPOINT, "nest transactions"},
    {INGOT_CAN_GRANT, "grant privileges"},
    {INGOT_CAN_INDEX, "create indexes"},
    {INGOT_CAN_INDEX_PARTLY, "give an index a `where` or a `type`"},
    {INGOT_CAN_UPDATE, "update rows in place"},
    {INGOT_CAN_NATIVE_VIEW, "keep native materialized views"},
    {INGOT_CAN_CAPTURE, "capture changes"},
    {INGOT_CAN_READ_FILES, "read files"},
};

ingot_status endpoint_check_name(ingot_scope *scope, const endpoint *engine, const char *what,
                                 const char *name, ingot_place place)
{
    const size_t limit = engine->adapter->name_limit;
    if (name[0] == '\0') {
        return ingot_fail_at(scope, place, "invalid_name", "a %s name is empty", what);
    }
    if (limit > 0 && strlen(name) > limit) {
        ingot_fail_at(scope, place, "limit_exceeded",
                      "%s name \"%s\" is %zu bytes long, and adapter \"%s\" allows %zu", what,
                      ingot_fit_name(scope, name, "", 2 * limit), strlen(name),
                      engine->adapter->name, limit);
        return ingot_hint(scope, "shorten it, as the engine would cut it off");
    }
    return INGOT_OK;
}

static void check_name(const compiler *self, const endpoint *engine, const char *what,
                       const char *name, ingot_place place)
{
    if (name != NULL) {
        compiler_check(self, endpoint_check_name(self->scope, engine, what, name, place));
    }
}

static const endpoint *bind(const compiler *self, const connection_definition *connection)
{
    ingot_scope *scope = self->scope;
    component *found = NULL;
    if (!compiler_check(self, registry_require(self->request->plugins, scope, COMPONENT_ADAPTER,
                                               connection->adapter, connection->place, &found))) {
        return NULL;
    }
    endpoint *made = INGOT_NEW(scope, endpoint);
    ingot_value *options = ingot_copy_value(scope, connection->options);
    *made = (endpoint){self->compiled->endpoints.count, connection->name, found->descriptor,
                       options, connection->place};
    if (options != NULL && made->adapter->connection_options != NULL) {
        option_list declared = {0};
        options_add(scope, &declared, made->adapter->connection_options);
        options_check(scope, &declared, ingot_format(scope, "connection \"%s\"", made->name),
                      options, self->found);
    }
    return made;
}

bool endpoints_bind(compiler *self)
{
    for (size_t i = 0; i < self->project->connections.count; i++) {
        const connection_definition *connection = self->project->connections.items[i];
        const endpoint *made = connection->unusable.count > 0 ? NULL : bind(self, connection);
        if (made != NULL) {
            INGOT_PUSH(self->scope, self->compiled->endpoints, made);
        }
        if (connection == self->project->connection) {
            self->compiled->endpoint = made;
        }
    }
    if (self->compiled->endpoint != NULL) {
        check_name(self, self->compiled->endpoint, "schema", self->project->settings.state_schema,
                   ingot_place_of(ingot_get(self->project->document, "settings"), "state_schema"));
    }
    return self->compiled->endpoint != NULL;
}

const endpoint *endpoints_find(const compiler *self, const char *name, ingot_place place)
{
    ingot_scope *scope = self->scope;
    if (name == NULL) {
        return self->compiled->endpoint;
    }
    for (size_t i = 0; i < self->compiled->endpoints.count; i++) {
        if (strcmp(self->compiled->endpoints.items[i]->name, name) == 0) {
            return self->compiled->endpoints.items[i];
        }
    }
    ingot_names names = {0};
    for (size_t i = 0; i < self->project->connections.count; i++) {
        const connection_definition *connection = self->project->connections.items[i];
        if (strcmp(connection->name, name) == 0) {
            for (size_t j = 0; j < connection->unusable.count; j++) {
                INGOT_PUSH(scope, self->found->errors, connection->unusable.items[j]);
            }
            return self->compiled->endpoint;
        }
        INGOT_PUSH(scope, names, connection->name);
    }
    ingot_fail_at(scope, place, "unknown_connection", "unknown connection \"%s\"", name);
    compiler_check(self, ingot_suggest(scope, name, &names));
    return self->compiled->endpoint;
}

void endpoints_assign(const compiler *self, draft *made, const char *key)
{
    made->node.engine = made->node.endpoint = endpoints_find(
        self, ingot_get_text(made->header, key, NULL), ingot_place_of(made->header, key));
}

void endpoints_check_header(const compiler *self, const draft *made)
{
    const ingot_adapter *adapter = made->node.endpoint->adapter;
    if (made->valid && adapter->check_header != NULL) {
        const ingot_status status = adapter->check_header(self->scope, made->header);
        compiler_check(self, error_locate(self->scope, status, made->node.place));
    }
}

void endpoints_link_named_models(compiler *self, draft *made)
{
    ingot_scope *scope = self->scope;
    const ingot_names keys = text_split(scope, made->node.endpoint->adapter->model_options, ' ');
    ingot_value *named_models = NULL;
    for (size_t i = 0; i < keys.count; i++) {
        const ingot_names names = ingot_get_names(scope, made->header, keys.items[i]);
        const ingot_place place = ingot_place_of(made->header, keys.items[i]);
        for (size_t j = 0; j < names.count; j++) {
            const node *named = NULL;
            if (!compiler_check(self, names_find(&self->expander.names, names.items[j],
                                                 ANY_RELATION, place, &named))) {
                continue;
            }
            ingot_value *relation = ingot_new_value(scope, INGOT_MAPPING);
            ingot_put_text(scope, relation, "schema", named->relation->schema);
            ingot_put_text(scope, relation, "name", named->relation->name);
            named_models =
                named_models != NULL ? named_models : ingot_new_value(scope, INGOT_MAPPING);
            ingot_put(scope, named_models, named->name, relation);
            if (named != &made->node) {
                INGOT_PUSH(scope, made->parents, (mention){named, place});
            }
        }
    }
    made->node.named_models = named_models;
}

static void require(const compiler *self, const draft *made, const endpoint *engine, uint64_t needs,
                    ingot_place place)
{
    const uint64_t missing = needs & ~engine->adapter->capabilities;
    if (missing == 0) {
        return;
    }
    const char *ability = "do what its materialization needs";
    for (size_t i = INGOT_COUNT(abilities); i-- > 0;) {
        ability = (missing & abilities[i].capability) != 0 ? abilities[i].ability : ability;
    }
    ingot_fail_at(self->scope, place, "unsupported", "%s needs to %s, which adapter \"%s\" cannot",
                  draft_title(self, made), ability, engine->adapter->name);
    compiler_check(self, ingot_hint(self->scope, "change it, or use another connection than \"%s\"",
                                    engine->name));
}

static void check_names(const compiler *self, const draft *made)
{
    const node *checked = &made->node;
    const endpoint *engine = checked->endpoint;
    const bool has_alias = ingot_get(made->header, "alias") != NULL;
    if (ingot_equal(checked->relation->schema, self->project->schema)) {
        const ingot_value *target = ingot_get(ingot_get(self->project->document, "targets"),
                                              self->project->settings.target);
        check_name(self, engine, "schema", self->project->schema, ingot_place_of(target, "schema"));
    } else {
        check_name(self, engine, "schema", checked->relation->schema,
                   ingot_place_of(made->header, "schema"));
    }
    if (!node_is_inlined(checked)) {
        check_name(self, engine, checked->kind == NODE_FUNCTION ? "function" : "relation",
                   checked->relation->name,
                   ingot_place_of(made->header, has_alias ? "alias" : "table"));
    }
    for (size_t i = 0; i < checked->columns.count; i++) {
        const ingot_column *column = checked->columns.items[i];
        check_name(self, engine, "column", column->name, column->place);
    }
    for (size_t i = 0; i < checked->indexes.count; i++) {
        const ingot_index *index = checked->indexes.items[i];
        check_name(self, engine, "index", index->name, index->place);
    }
    for (size_t i = 0; i < checked->grants.count; i++) {
        check_name(self, engine, "role", checked->grants.items[i]->role,
                   ingot_place_of(made->header, "grants"));
    }
}

void endpoints_check_node(const compiler *self, const draft *made)
{
    const node *checked = &made->node;
    const ingot_place place = ingot_place_of(made->header, "materialized");
    require(self, made, checked->engine, INGOT_CAN_QUERY, place);
    if (checked->endpoint != checked->engine ||
        (checked->engine->adapter->capabilities & INGOT_CAN_QUERY) != 0) {
        require(self, made, checked->endpoint, made->needs, place);
    }
    require(self, made, checked->endpoint, checked->grants.count > 0 ? INGOT_CAN_GRANT : 0,
            ingot_place_of(made->header, "grants"));
    for (size_t i = 0; i < checked->indexes.count; i++) {
        const ingot_index *index = checked->indexes.items[i];
        const bool partly = index->predicate != NULL || index->method != NULL;
        require(self, made, checked->endpoint,
                INGOT_CAN_INDEX | (partly ? INGOT_CAN_INDEX_PARTLY : 0), index->place);
    }
    check_names(self, made);
}

/* Sinks may share a table on purpose. They may not when they collide only because the target
 * overrides their schemas. */
static bool may_share(const compiler *self, const node *first, const node *second)
{
    const char *schemas[] = {ingot_get_text(first->header, "schema", ""),
                             ingot_get_text(second->header, "schema", "")};
    return (first->traits & second->traits & INGOT_SHARES_DESTINATION) != 0 &&
           (self->project->model_schemas != SCHEMAS_REPLACE || ingot_equal(schemas[0], schemas[1]));
}

void endpoints_check_destinations(const compiler *self)
{
    ingot_scope *scope = self->scope;
    ingot_scope *scratch = ingot_open_scope(scope);
    ingot_map **writers =
        ingot_allocate(scratch, self->compiled->endpoints.count * sizeof *writers);
    for (size_t i = 0; i < self->compiled->endpoints.count; i++) {
        writers[i] = ingot_new_map(scratch);
    }
    for (size_t i = 0; i < self->drafts.count; i++) {
        const draft *made = self->drafts.items[i];
        const node *writer = &made->node;
        if (!made->valid || writer->kind == NODE_FUNCTION ||
            (writer->kind == NODE_SOURCE && !ingot_get_boolean(made->header, "managed", false))) {
            continue;
        }
        ingot_map *taken = writers[writer->endpoint->index];
        const char *key = (writer->endpoint->adapter->capabilities & INGOT_IGNORES_CASE) != 0
                              ? text_lower(scratch, writer->relation->sql)
                              : writer->relation->sql;
        const draft *first = ingot_map_get(scratch, taken, key);
        if (first == NULL) {
            ingot_map_put(scratch, taken, key, made);
        } else if (!may_share(self, &first->node, writer)) {
            ingot_fail_at(scope, writer->place, "duplicate_destination", "%s and %s both write %s",
                          draft_title(self, first), draft_title(self, made),
                          ingot_display(scope, writer->relation));
            compiler_check(
                self, ingot_hint(scope, "the other is at %s; give one another `alias` or `schema`",
                                 place_format(scope, first->node.place)));
        }
    }
    ingot_close_scope(scratch);
}
