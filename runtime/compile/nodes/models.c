#include "compile/nodes/models.h"

#include "base/text.h"
#include "compile/endpoints.h"
#include "compile/nodes/defaults.h"
#include "compile/nodes/model_keys.h"
#include "project/expectations.h"
#include "sql/effects.h"
#include "sql/literal.h"

static const char *layered_text(const ingot_values *layers, const char *key)
{
    const ingot_value *entry = defaults_get(layers, key);
    return entry != NULL && literal_is_scalar(entry) ? entry->text : NULL;
}

static const endpoint *layered_endpoint(const compiler *self, const ingot_values *layers,
                                        const char *key)
{
    const char *name = layered_text(layers, key);
    return endpoints_find(self, name,
                          name == NULL ? INGOT_NOWHERE : defaults_get(layers, key)->place);
}

static component *find_materialization(const compiler *self, const draft *made,
                                       const ingot_values *layers)
{
    const registry *plugins = self->request->plugins;
    const ingot_value *entry = defaults_get(layers, "materialized");
    const char *name = entry == NULL ? "table" : layered_text(layers, "materialized");
    component *found =
        name == NULL ? NULL : registry_find(plugins, COMPONENT_MATERIALIZATION, name);
    if (found == NULL && name != NULL) {
        found = registry_find(plugins, COMPONENT_MATERIALIZATION, text_lower(self->scope, name));
    }
    if (found == NULL && name != NULL) {
        compiler_check(self,
                       registry_require(plugins, self->scope, COMPONENT_MATERIALIZATION, name,
                                        entry == NULL ? made->node.place : entry->place, &found));
    }
    return found;
}

static const ingot_materialization *materialization_of(const draft *made)
{
    return made->component == NULL ? NULL : made->component->descriptor;
}

/* The adapter's own keys are those of the destination, which a sink's `catalog` chooses. */
static void check_header(compiler *self, draft *made, const ingot_values *layers)
{
    const ingot_materialization *materialization = materialization_of(made);
    const model_keys *keys = model_keys_for(self, materialization, made->node.engine->adapter);
    if (options_find(&keys->all, "catalog") != NULL && layered_text(layers, "catalog") != NULL) {
        made->node.endpoint = layered_endpoint(self, layers, "catalog");
        keys = model_keys_for(self, materialization, made->node.endpoint->adapter);
    }
    made->header = defaults_merge(self, layers, &keys->inherited, materialization != NULL);
    made->header->place = made->node.place;
    made->node.header = made->header;
    made->valid = options_check(self->scope, &keys->all, keys->owner, made->header, self->found) &&
                  made->component != NULL;
}

void models_declare(compiler *self, draft *made, const ingot_values *layers)
{
    node *model = &made->node;
    made->component = find_materialization(self, made, layers);
    model->engine = model->endpoint = layered_endpoint(self, layers, "connection");
    check_header(self, made, layers);
    if (made->component != NULL) {
        model->materialized = made->component->name;
        model->plugin_file = made->component->file;
        made->awaits_python = made->component->descriptor == NULL;
    }
    if (made->valid) {
        options_entry(made->header, "materialized")->text = model->materialized;
    }
}

static const sql_hole *find_hole(const sql_template *sql, hole_kind kind, hole_kind other)
{
    for (size_t i = 0; i < sql->holes.count; i++) {
        if (sql->holes.items[i].kind == kind || sql->holes.items[i].kind == other) {
            return &sql->holes.items[i];
        }
    }
    return NULL;
}

static ingot_status fail_untaken(const compiler *self, const draft *made, const char *what,
                                 ingot_place place)
{
    return ingot_fail_at(self->scope, place, "unsupported", "materialization \"%s\" takes no %s",
                         made->node.materialized, what);
}

/* The names in the query and those in the header must be the same. */
static void check_placeholders(const compiler *self, const draft *made, const ingot_value *declared)
{
    ingot_scope *scope = self->scope;
    const sql_template *query = made->node.query;
    const ingot_map *defaults = literal_index(scope, declared);
    ingot_map *used = ingot_new_map(scope);
    for (size_t i = 0; i < query->holes.count; i++) {
        const sql_hole *hole = &query->holes.items[i];
        if (hole->kind != HOLE_PLACEHOLDER) {
            continue;
        }
        ingot_map_put(scope, used, hole->name, hole);
        if (ingot_map_get(scope, defaults, hole->name) == NULL) {
            ingot_fail_at(scope, hole->place, "unknown_placeholder",
                          "placeholder \"%s\" has no default", hole->name);
            compiler_check(self, ingot_hint(scope, "add `placeholders (%s \"SQL\")` to the header",
                                            hole->name));
        }
    }
    for (size_t i = 0; declared != NULL && i < declared->items.count; i++) {
        const ingot_value *entry = declared->items.items[i];
        if (ingot_map_get(scope, used, entry->key) == NULL) {
            ingot_fail_at(scope, entry->key_place, "unused_placeholder",
                          "placeholder \"%s\" is not in the query", entry->key);
            compiler_check(self, ingot_hint(scope, "write @@@%s there, or remove it", entry->key));
        } else if (entry->type != INGOT_NULL && !literal_is_scalar(entry)) {
            compiler_check(self, ingot_fail_at(scope, entry->place, "invalid_option",
                                               "placeholder \"%s\" must be SQL in quotes, not %s",
                                               entry->key, literal_describe(scope, entry)));
        }
    }
}

static void check_traits(const compiler *self, const draft *made)
{
    const node *model = &made->node;
    const ingot_value *declared = ingot_get(made->header, "placeholders");
    const sql_hole *placeholder = find_hole(model->query, HOLE_PLACEHOLDER, HOLE_PLACEHOLDER);
    const sql_hole *cursor = find_hole(model->query, HOLE_CURSOR_START, HOLE_CURSOR_END);
    if (placeholder != NULL || declared != NULL) {
        if ((model->traits & INGOT_TAKES_PLACEHOLDERS) != 0) {
            check_placeholders(self, made, declared);
        } else {
            fail_untaken(self, made, "@@@placeholders",
                         placeholder != NULL ? placeholder->place : declared->place);
            compiler_check(self, ingot_hint(self->scope, "they are for custom materializations; "
                                                         "a var is written @@name"));
        }
    }
    if (materialization_of(made) == NULL) {
        return;
    }
    if (cursor != NULL && (model->traits & INGOT_TAKES_CURSOR) == 0) {
        fail_untaken(self, made, "__cursor_start() or __cursor_end()", cursor->place);
        compiler_check(self, ingot_hint(self->scope, "they are for an incremental model that has "
                                                     "a `cursor`"));
    }
    const ingot_value *rules = ingot_get(made->header, "expectations");
    rules = rules != NULL ? rules : ingot_get(made->header, "expectations_file");
    if (rules != NULL && (model->traits & INGOT_TAKES_EXPECTATIONS) == 0) {
        compiler_check(self, fail_untaken(self, made, "expectations", rules->place));
    }
    if (ingot_get(made->header, "indexes") != NULL && (model->traits & INGOT_MAKES_VIEW) != 0 &&
        (made->needs & INGOT_CAN_NATIVE_VIEW) == 0) {
        compiler_check(
            self, fail_untaken(self, made, "indexes", ingot_place_of(made->header, "indexes")));
    }
}

static bool is_immediate(const compiler *self, const draft *made, uint32_t traits)
{
    if (ingot_get(made->header, "promotion") != NULL) {
        return ingot_is(made->header, "promotion", "immediate");
    }
    return (traits & INGOT_FOLLOWS_PROMOTION_MODE) != 0 &&
           ingot_is(ingot_get(self->project->document, "settings"), "table_promotion_mode",
                    "immediate");
}

static ingot_definition describe(const compiler *self, const draft *made)
{
    const ingot_materialization *materialization = materialization_of(made);
    const node *model = &made->node;
    ingot_definition described = {
        .size = sizeof described,
        .scope = self->scope,
        .data = materialization->data,
        .model = model->name,
        .options = made->header,
        .project = self->project->document,
        .declared_columns = model->columns,
        .unique_key = model->unique_key,
        .uses_cursor = find_hole(model->query, HOLE_CURSOR_START, HOLE_CURSOR_END) != NULL,
        .immediate = is_immediate(self, made, materialization->traits),
        .traits = materialization->traits,
        .needs = materialization->needs,
    };
    for (size_t i = 0; i < model->inputs.count; i++) {
        INGOT_PUSH(self->scope, described.inputs, model->inputs.items[i]->name);
    }
    return described;
}

static void validate(compiler *self, draft *made)
{
    const ingot_materialization *materialization = materialization_of(made);
    node *model = &made->node;
    ingot_definition described = describe(self, made);
    if (materialization->validate != NULL) {
        self->scope->error = NULL;
        const ingot_status status = materialization->validate(&described);
        if (status != INGOT_OK && self->scope->error == NULL) {
            ingot_fail(self->scope, "plugin_error",
                       "materialization \"%s\" refused the model without saying why",
                       materialization->name);
        }
        made->valid = compiler_check(self, error_locate(self->scope, status, model->place));
    }
    model->traits = described.traits;
    model->watermark_column = described.watermark_column;
    model->immediate = is_immediate(self, made, described.traits);
    made->needs = described.needs;
    if (described.catalog != NULL) {
        model->endpoint =
            endpoints_find(self, described.catalog, ingot_place_of(made->header, "catalog"));
    }
    if (described.catalog != NULL || described.schema != NULL || described.table != NULL) {
        draft_place(self, made, described.schema, described.table);
    }
}

/* Runs the checks that need the model's query, as far as its materialization is known. */
static void settle(compiler *self, draft *made)
{
    made->valid &= made->node.query != NULL;
    made->node.traits = INGOT_TAKES_PLACEHOLDERS;
    endpoints_check_header(self, made);
    if (made->valid && materialization_of(made) != NULL) {
        validate(self, made);
    }
    if (made->valid) {
        check_traits(self, made);
    }
}

void models_expand(compiler *self, draft *made)
{
    expansion query = expansion_of_body(made->definition, "the query");
    const ingot_value *placeholders = draft_entry(made, "placeholders", INGOT_MAPPING);
    query.placeholders = placeholders == NULL ? NULL : literal_index(self->scope, placeholders);
    draft_expand_query(self, made, &query);
    settle(self, made);
}

static void read_hooks(compiler *self, draft *made, const char *key, hook_list *hooks)
{
    const ingot_value *declared = draft_entry(made, key, INGOT_SEQUENCE);
    for (size_t i = 0; declared != NULL && i < declared->items.count; i++) {
        const ingot_value *hook = declared->items.items[i];
        if (hook->type == INGOT_CALL && strcasecmp(hook->text, "inline_sql") == 0 &&
            hook->items.count == 1) {
            hook = hook->items.items[0];
        }
        if (hook->type != INGOT_TEXT) {
            ingot_fail_at(self->scope, hook->place, "invalid_option", "a hook must be SQL, not %s",
                          literal_describe(self->scope, hook));
            compiler_check(self, ingot_hint(self->scope, "write \"SQL\" or inline_sql(\"SQL\")"));
            continue;
        }
        expansion piece = expansion_of_value(hook, "the hook");
        piece.hooked = &made->node;
        const size_t first = hooks->count;
        expand_many(&self->expander, &piece, hooks);
        for (size_t j = first; piece.holds_secret && j < hooks->count; j++) {
            const char *stored = effects_stored_text(self->scope, hooks->items[j]->text);
            if (substitution_holds_secret(self->expander.values, stored)) {
                compiler_fail_secret(self, "a hook's view, function, comment or other definition",
                                     piece.secret_place);
                compiler_check(self,
                               ingot_hint(self->scope, "keep it in a table that few may read"));
            }
        }
        if (piece.holds_secret) {
            made->node.sql_secrets = substitution_secrets(self->expander.values);
        }
        draft_follow(self, made, &piece);
    }
}

static const sql_template *expand_expectation(compiler *self, draft *made,
                                              const ingot_expectation *rule)
{
    ingot_scope *scope = self->scope;
    expansion piece = {.text = rule->expression, .place = rule->place, .noun = "the expectation"};
    const sql_template *sql = expand_one(&self->expander, &piece);
    draft_follow(self, made, &piece);
    for (size_t i = 0; i < piece.mentions.count; i++) {
        const mention *read = &piece.mentions.items[i];
        INGOT_PUSH(scope, made->reads, *read);
        if (read->named == &made->node) {
            ingot_fail_at(scope, read->place, "cycle",
                          "an expectation of \"%s\" cannot read the model itself", made->node.name);
            compiler_check(self, ingot_hint(scope, "an expectation judges one row; to compare the "
                                                   "new rows with each other, write an audit"));
        }
    }
    if (piece.holds_secret) {
        draft_hold_secret(made, piece.secret_place);
    }
    return sql;
}

static void read_expectations(compiler *self, draft *made)
{
    ingot_scope *scope = self->scope;
    const ingot_value *declared = ingot_get(made->header, "expectations");
    const ingot_value *file = draft_entry(made, "expectations_file", INGOT_TEXT);
    ingot_expectations *rules = &made->node.expectations;
    if (declared == NULL && file == NULL) {
        return;
    }
    if (declared != NULL) {
        expectations_parse(scope, declared, rules, self->found);
    }
    if (file != NULL) {
        expectations_read(scope, self->project->settings.project_directory, file, rules,
                          self->found);
    }
    compiler_check(self, expectations_check_names(scope, rules));
    for (size_t i = 0; i < rules->count; i++) {
        const sql_template *sql = expand_expectation(self, made, rules->items[i]);
        ingot_expectation *rule = INGOT_NEW(scope, ingot_expectation);
        *rule = *rules->items[i];
        rule->expression = sql == NULL ? rule->expression : sql->text;
        rules->items[i] = rule;
        INGOT_PUSH(scope, made->node.expectation_sql, sql);
    }
}

void models_link(compiler *self, draft *made)
{
    if (made->node.query != NULL) {
        made->node.query = expander_relink(&self->expander, made->node.query, NULL);
    }
    read_hooks(self, made, "pre_hooks", &made->node.pre_hooks);
    read_hooks(self, made, "post_hooks", &made->node.post_hooks);
    read_expectations(self, made);
}

void models_load(compiler *self, draft *made)
{
    component *provided = made->component;
    if (!made->valid || ingot_map_get(self->scope, self->unloadable, provided->name) != NULL) {
        return;
    }
    if (provided->descriptor == NULL) {
        const ingot_materialization *loaded = NULL;
        const ingot_status status = python_load_materialization(
            self->request->interpreter, self->scope, provided->name, provided->file, &loaded);
        if (!compiler_check(self, error_locate(self->scope, status,
                                               ingot_place_of(made->header, "materialized")))) {
            ingot_map_put(self->scope, self->unloadable, provided->name, provided);
            return;
        }
        provided->descriptor = loaded;
    }
    if (made->awaits_python) {
        const ingot_values layers = defaults_layers(self, made->definition);
        check_header(self, made, &layers);
        settle(self, made);
        endpoints_check_node(self, made);
    }
    made->node.materialization = provided->descriptor;
}
