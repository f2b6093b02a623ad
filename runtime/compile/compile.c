/*
 * Compiles a project in passes, each over every node:
 *
 *   1. declare   check the header, and name the relation
 *   2. expand    a model's query; its materialization then checks it, and may move it
 *   3. link      all other SQL, now that every relation has its final name
 *   4. sort      the graph
 *   5. hash      each node's logic, before anything depends on what is selected
 *   6. select    and load Python for what was selected
 *
 * A node with a mistake goes on as far as it can, so that one run reports them all.
 */
#include "compile/compiled.h"

#include "compile/endpoints.h"
#include "compile/expand/jinja.h"
#include "compile/inherited.h"
#include "compile/nodes/attachments.h"
#include "compile/nodes/audits.h"
#include "compile/nodes/columns.h"
#include "compile/nodes/defaults.h"
#include "compile/nodes/models.h"
#include "compile/nodes/sources.h"
#include "compile/nodes/sql_functions.h"
#include "compile/order.h"
#include "compile/select/selector.h"
#include "compile/versions.h"

static const ingot_option enabled_option[] = {
    INGOT_OPTION("enabled", INGOT_OPTION_BOOLEAN),
    INGOT_END_OF_OPTIONS,
};

/* Nothing else of a disabled node is checked: it may need a plugin that is not here. */
static bool is_enabled(const compiler *self, const ingot_value *entry)
{
    if (entry == NULL) {
        return true;
    }
    ingot_value *probe = ingot_new_value(self->scope, INGOT_MAPPING);
    ingot_put(self->scope, probe, "enabled", entry);
    options_check_table(self->scope, enabled_option, "", probe, &(diagnostics){0});
    return ingot_get_boolean(probe, "enabled", true);
}

static void read_header(compiler *self, draft *made, const ingot_values *layers)
{
    node *declared = &made->node;
    if (made->definition->broken || diagnostics_is_full(self->found, declared->place.file)) {
        made->is_skipped = true;
        return;
    }
    if (declared->kind == NODE_MODEL) {
        models_declare(self, made, layers);
    } else {
        made->header->items = ingot_copy_value(self->scope, layers->items[0])->items;
        if (declared->kind == NODE_SEED) {
            seeds_declare(self, made);
        } else if (declared->kind == NODE_SOURCE) {
            sources_declare(self, made);
        } else {
            sql_functions_declare(self, made);
        }
    }
    jinja_check_header(self->scope, made->header, self->found);
    columns_read(self, made);
    declared->description = compiler_read_description(self, made->header);
    declared->contract_enforced = ingot_is(made->header, "contract", "enforced");
    if (made->valid) {
        declared->tags = ingot_get_names(self->scope, made->header, "tags");
        declared->unique_key = ingot_get_names(self->scope, made->header, "unique_key");
    }
    if (declared->contract_enforced && ingot_get(made->header, "columns") == NULL) {
        ingot_fail_at(self->scope, ingot_place_of(made->header, "contract"), "invalid_option",
                      "%s enforces a contract but declares no columns", draft_title(self, made));
        compiler_check(self, ingot_hint(self->scope, "list them under `columns`"));
    }
}

static void declare(compiler *self, const definition *source, node_kind kind)
{
    ingot_scope *scope = self->scope;
    compiled_project *compiled = self->compiled;
    ingot_value *header =
        INGOT_MAKE(scope, ingot_value, .type = INGOT_MAPPING, .place = source->place);
    ingot_value *own = source->header != NULL ? source->header : header;
    const ingot_values layers =
        kind == NODE_MODEL ? defaults_layers(self, source) : (ingot_values){&own, 1, 1};
    if (!is_enabled(self, defaults_get(&layers, "enabled"))) {
        ingot_map_put(scope, compiled->disabled, source->name, source);
        return;
    }
    ingot_map *names = kind == NODE_FUNCTION ? compiled->functions_by_name : compiled->by_name;
    const draft *first = ingot_map_get(scope, names, source->name);
    if (first != NULL) {
        compiler_check(self, compiler_fail_duplicate(self, first->definition, source));
        return;
    }
    draft *made = INGOT_NEW(scope, draft);
    made->definition = source;
    made->header = header;
    made->node = (node){.index = self->drafts.count,
                        .kind = kind,
                        .name = source->name,
                        .place = source->place,
                        .header = header,
                        .materialized = node_kind_name(kind),
                        .endpoint = compiled->endpoint,
                        .engine = compiled->endpoint,
                        .notes = source->notes};
    read_header(self, made, &layers);
    draft_place(self, made, NULL, NULL);
    ingot_map_put(scope, names, source->name, made);
    INGOT_PUSH(scope, self->drafts, made);
    INGOT_PUSH(scope, compiled->nodes, &made->node);
}

static void declare_all(compiler *self)
{
    static const node_kind kinds[] = {[DEFINITION_MODEL] = NODE_MODEL,
                                      [DEFINITION_SEED] = NODE_SEED,
                                      [DEFINITION_SOURCE] = NODE_SOURCE,
                                      [DEFINITION_FUNCTION] = NODE_FUNCTION};
    for (size_t i = 0; i < self->project->definitions.count; i++) {
        const definition *source = self->project->definitions.items[i];
        if ((size_t)source->kind < INGOT_COUNT(kinds)) {
            declare(self, source, kinds[source->kind]);
        }
    }
}

static void link_node(compiler *self, draft *made)
{
    if (made->node.kind == NODE_MODEL) {
        models_link(self, made);
    } else if (made->node.kind == NODE_SOURCE) {
        sources_link(self, made);
    } else if (made->node.kind == NODE_FUNCTION) {
        sql_functions_link(self, made);
    }
    attachments_read(self, made);
    audits_read(self, made);
    if (made->valid) {
        endpoints_link_named_models(self, made);
        endpoints_check_node(self, made);
    }
}

static void select_nodes(const compiler *self)
{
    ingot_scope *scope = self->scope;
    const compile_request *request = self->request;
    const size_t count = self->drafts.count;
    bool *wanted = ingot_allocate(scope, count);
    bool *excluded = ingot_allocate(scope, count);
    /* A broken file may hide the very tag or source that a selector asks for. */
    diagnostics *found = self->found->errors.count == 0 ? self->found : &(diagnostics){0};
    selector_mark(scope, self->compiled, &request->select, wanted, found);
    selector_mark(scope, self->compiled, &request->exclude, excluded, found);

    for (size_t i = count; i-- > 0;) {
        node *next = &self->drafts.items[i]->node;
        next->selected |= (wanted[i] || request->select.count == 0) && !excluded[i] &&
                          (request->keep == NULL || request->keep(request->argument, next));
        for (size_t j = 0; next->selected && j < next->parents.count; j++) {
            node *parent = &draft_of(next->parents.items[j])->node;
            parent->selected |= (parent->kind == NODE_SOURCE || parent->kind == NODE_FUNCTION) &&
                                !excluded[parent->index];
        }
    }
}

/* Has SQL read and written as for that endpoint's engine. */
static void compile_for(const compiler *self, const endpoint *engine)
{
    ingot_use_dialect(self->scope, engine->adapter->sql_dialect);
}

static void compile_nodes(compiler *self)
{
    compile_for(self, self->compiled->endpoint);
    defaults_prepare(self);
    audits_prepare(self);
    declare_all(self);
    for (size_t i = 0; i < self->drafts.count; i++) {
        draft *made = self->drafts.items[i];
        if (made->node.kind == NODE_MODEL && !made->is_skipped) {
            compile_for(self, made->node.engine);
            models_expand(self, made);
        }
    }
    for (size_t i = 0; i < self->drafts.count; i++) {
        if (!self->drafts.items[i]->is_skipped) {
            compile_for(self, self->drafts.items[i]->node.endpoint);
            link_node(self, self->drafts.items[i]);
        }
    }
    compile_for(self, self->compiled->endpoint);
    audits_check_unused(self);
    const bool is_sorted = order_nodes(self);
    if (self->found->errors.count == 0) {
        versions_hash(self);
    }
    if (is_sorted) {
        select_nodes(self);
    }
    for (size_t i = 0; i < self->drafts.count; i++) {
        draft *made = self->drafts.items[i];
        if (made->node.selected && made->node.kind == NODE_MODEL) {
            models_load(self, made);
        } else if (made->node.selected && made->node.kind == NODE_SOURCE) {
            sources_load(self, made);
        }
        inherited_check(self, made);
    }
    endpoints_check_destinations(self);
    if (self->found->errors.count == 0) {
        versions_link(self);
    }
}

const compiled_project *compile_project(ingot_scope *scope, const compile_request *request,
                                        diagnostics *found)
{
    const project *read = request->project;
    compiled_project *compiled = INGOT_NEW(scope, compiled_project);
    *compiled = (compiled_project){.project = read,
                                   .by_name = ingot_new_map(scope),
                                   .functions_by_name = ingot_new_map(scope),
                                   .disabled = ingot_new_map(scope)};
    compiler self = {.scope = scope,
                     .request = request,
                     .project = read,
                     .found = found,
                     .compiled = compiled,
                     .expander = expander_new(scope, request, compiled, found),
                     .unloadable = ingot_new_map(scope)};
    if (!compiler_check(&self, functions_bind(scope, read->settings.project_directory,
                                              ingot_get(read->document, "functions"),
                                              request->plugins, &compiled->functions))) {
        compiled->functions = NULL;
    }
    if (endpoints_bind(&self)) {
        compile_nodes(&self);
    }
    /* A bad default has been reported once for every model that inherits it. */
    diagnostics_tidy(found, scope);
    return found->errors.count == 0 ? compiled : NULL;
}

ingot_status compile_statement(ingot_scope *scope, const compile_request *request,
                               const compiled_project *compiled, const char *text,
                               const sql_template **sql)
{
    diagnostics found = {0};
    expander statement_expander = expander_new(scope, request, compiled, &found);
    expansion piece = {.text = text, .noun = "the query"};
    *sql = expand_one(&statement_expander, &piece);
    if (*sql == NULL) {
        ingot_copy_error(scope, found.errors.items[0]);
        return INGOT_FAILED;
    }
    return INGOT_OK;
}
