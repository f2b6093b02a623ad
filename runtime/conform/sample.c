#include "conform/sample.h"

#include "sql/header.h"
#include "sql/lexer.h"

#define SAMPLE_INPUT "ingot_kit_input"
#define SAMPLE_MODEL "ingot_kit_model"
#define KIT_PLACE ((ingot_place){"(the kit's sample)", 1, 1, 0})

/* The first build sees the first two thirds of the rows and the second the last two, so between
 * them a key leaves, one changes, and one arrives. */
static const char sample_rows[] = "SELECT id, CAST(label AS %{text}) AS label, amount,\n"
                                  "       CAST(updated_at AS %{timestamp}) AS updated_at\n"
                                  "FROM (VALUES (1, 'leaves', 10, '2026-01-01 08:00:00'),\n"
                                  "             (2, 'changes', 20, '2026-01-01 09:00:00'),\n"
                                  "             (3, %L, 30, '2026-01-02 08:00:00'),\n"
                                  "             (4, NULL, 40, '2026-01-02 09:00:00'),\n"
                                  "             (2, 'changed', 21, '2026-01-03 08:00:00'),\n"
                                  "             (5, 'arrives', 50, '2026-01-03 09:00:00'))\n"
                                  "     AS sample_rows (id, label, amount, updated_at)";

static ingot_status add_model(ingot_scope *scope, definition_list *definitions, const char *name,
                              const char *header, const char *body)
{
    sql_file file;
    INGOT_TRY(
        header_parse(scope, ingot_format(scope, "MODEL (%s);", header), KIT_PLACE, "MODEL", &file));
    definition *added = INGOT_NEW(scope, definition);
    *added = (definition){.kind = DEFINITION_MODEL,
                          .name = name,
                          .place = KIT_PLACE,
                          .header = file.header,
                          .body = body,
                          .body_place = KIT_PLACE};
    INGOT_PUSH(scope, *definitions, added);
    return INGOT_OK;
}

static ingot_status add_sample(ingot_scope *scope, sample *self)
{
    const compile_request *compilation = self->request->compilation;
    const char *name = self->request->materialization;
    component *provided = NULL;
    INGOT_TRY(registry_require(compilation->plugins, scope, COMPONENT_MATERIALIZATION, name,
                               INGOT_NOWHERE, &provided));
    const ingot_materialization *policy = provided->descriptor;
    if (policy == NULL) {
        INGOT_TRY(python_load_materialization(compilation->interpreter, scope, name, provided->file,
                                              &policy));
        provided->descriptor = policy;
    }
    ingot_put(scope, self->project.document, "defaults", NULL);
    self->project.definitions = (definition_list){0};

    definition_list *definitions = &self->project.definitions;
    const char *header = ingot_format(scope, "unique_key [id], %s",
                                      policy->sample_header != NULL ? policy->sample_header : "");
    INGOT_TRY(add_model(scope, definitions, SAMPLE_INPUT, "materialized table",
                        ingot_sql(scope, sample_rows, "it's kept")));
    INGOT_TRY(add_model(scope, definitions, SAMPLE_MODEL, header,
                        "SELECT * FROM __ref(\"" SAMPLE_INPUT "\")"));
    return INGOT_OK;
}

static definition *copy_definition(ingot_scope *scope, const definition *original)
{
    definition *copy = INGOT_NEW(scope, definition);
    *copy = *original;
    copy->header = original->header != NULL ? ingot_copy_value(scope, original->header)
                                            : ingot_new_value(scope, INGOT_MAPPING);
    return copy;
}

static void put_empty(ingot_scope *scope, ingot_value *header, const char *key, int32_t type)
{
    ingot_put(scope, header, key, ingot_new_value(scope, type));
}

/* Copies a definition without its hooks, connections and audits. The first two could touch things
 * outside the scratch schemas, and the audits may not hold for a part of the input. */
static definition *isolate(ingot_scope *scope, const definition *original, const char *schema)
{
    definition *moved = copy_definition(scope, original);
    ingot_value *header = moved->header;
    if (moved->kind == DEFINITION_GENERIC_AUDIT ||
        (moved->kind == DEFINITION_SOURCE && !ingot_get_boolean(header, "managed", false))) {
        return moved;
    }
    ingot_put_text(scope, header, "schema", schema);
    ingot_put(scope, header, "catalog", NULL);
    ingot_put(scope, header, "connection", NULL);
    if (moved->kind == DEFINITION_MODEL) {
        const ingot_value *columns = ingot_get(header, "columns");
        for (size_t i = 0; columns != NULL && i < columns->items.count; i++) {
            ingot_put(scope, columns->items.items[i], "audits", NULL);
        }
        put_empty(scope, header, "audits", INGOT_SEQUENCE);
        put_empty(scope, header, "pre_hooks", INGOT_SEQUENCE);
        put_empty(scope, header, "post_hooks", INGOT_SEQUENCE);
        put_empty(scope, header, "grants", INGOT_MAPPING);
        ingot_put(scope, header, "table", NULL);
    }
    return moved;
}

/* What `isolate` takes out of a header must not come back from the project's defaults. */
static void isolate_defaults(ingot_scope *scope, ingot_value *defaults)
{
    if (defaults == NULL || defaults->type != INGOT_MAPPING) {
        return;
    }
    for (size_t i = defaults->items.count; i-- > 0;) {
        ingot_value *entry = defaults->items.items[i];
        const bool is_users =
            ingot_equal(entry->key, "config") || ingot_equal(entry->key, "placeholders");
        if (entry->type == INGOT_MAPPING && !is_users) {
            isolate_defaults(scope, entry);
        } else if (ingot_equal(entry->key, "catalog") || ingot_equal(entry->key, "table")) {
            ingot_put(scope, defaults, entry->key, NULL);
        }
    }
}

static const compiled_project *compile(ingot_scope *scope, sample *self,
                                       definition_list definitions, const char *select,
                                       const char *exclude, diagnostics *found)
{
    compile_request request = *self->request->compilation;
    self->project.definitions = definitions;
    request.project = &self->project;
    request.select = (ingot_names){&select, 1, 0};
    request.exclude = (ingot_names){&exclude, exclude != NULL, 0};
    return compile_project(scope, &request, found);
}

static ingot_status find_model(ingot_scope *scope, sample *self, const char *name)
{
    const definition_list originals = self->project.definitions;
    ingot_names names = {0};
    for (size_t i = 0; i < originals.count; i++) {
        const definition *original = originals.items[i];
        const bool is_model = original->kind == DEFINITION_MODEL;
        if (is_model && strcmp(original->name, name) == 0) {
            definition *model = isolate(scope, original, self->schema);
            ingot_put_text(scope, model->header, "materialized", self->request->materialization);
            self->model = model;
        } else if (original->kind != DEFINITION_SINGULAR_AUDIT) {
            INGOT_PUSH(scope, self->definitions, isolate(scope, original, self->input_schema));
        }
        if (is_model) {
            INGOT_PUSH(scope, names, original->name);
        }
    }
    if (self->model == NULL) {
        ingot_fail(scope, "usage", "unknown model \"%s\"", name);
        return ingot_suggest(scope, name, &names);
    }
    return INGOT_OK;
}

static definition_list with_model(ingot_scope *scope, const sample *self, definition *model)
{
    definition_list all = {0};
    for (size_t i = 0; i < self->definitions.count; i++) {
        INGOT_PUSH(scope, all, copy_definition(scope, self->definitions.items[i]));
    }
    INGOT_PUSH(scope, all, model);
    return all;
}

ingot_status sample_open(ingot_scope *scope, const kit_request *request, sample *self,
                         diagnostics *found)
{
    *self = (sample){.request = request, .project = *request->compilation->project};
    const uint64_t hash = ingot_hash(scope, self->project.settings.run_id);
    self->schema = ingot_format(scope, "ingot_kit_%08x", (unsigned)hash);
    self->input_schema = ingot_format(scope, "%s_input", self->schema);
    self->project.document = ingot_copy_value(scope, self->project.document);
    isolate_defaults(scope, (ingot_value *)ingot_get(self->project.document, "defaults"));
    isolate_defaults(scope, (ingot_value *)ingot_get(self->project.document, "path_defaults"));
    if (request->model == NULL) {
        INGOT_TRY(add_sample(scope, self));
    }
    INGOT_TRY(find_model(scope, self, request->model != NULL ? request->model : SAMPLE_MODEL));

    const compiled_project *plain =
        compile(scope, self, with_model(scope, self, copy_definition(scope, self->model)),
                self->model->name, NULL, found);
    if (plain == NULL && request->model == NULL) {
        ingot_fail(scope, "usage", "the kit's sample model does not suit \"%s\"",
                   request->materialization);
        ingot_hint(scope, "write a model that uses it, and name that with --model");
    }
    if (plain == NULL) {
        return INGOT_FAILED;
    }
    const node *model = ingot_map_get(scope, plain->by_name, self->model->name);
    self->first_input = model->inputs.count > 0 ? model->inputs.items[0] : NULL;
    return INGOT_OK;
}

const compiled_project *sample_compile_inputs(ingot_scope *scope, sample *self, diagnostics *found)
{
    static const char *const functions[] = {
        [NODE_MODEL] = "__ref", [NODE_SEED] = "__seed", [NODE_SOURCE] = "__source"};
    const node *input = self->first_input;
    definition_list all = with_model(scope, self, copy_definition(scope, self->model));
    const char *rows = input == NULL ? "SELECT 1 AS unused"
                                     : ingot_sql(scope, "SELECT * FROM %s(%I) LIMIT 300",
                                                 functions[input->kind], input->name);
    const char *header = ingot_format(scope,
                                      "materialized table, schema %s, audits [], grants (), "
                                      "pre_hooks [], post_hooks []",
                                      self->input_schema);
    if (!diagnostics_collect(found, scope, add_model(scope, &all, SAMPLE_ALL_ROWS, header, rows))) {
        return NULL;
    }
    self->project.settings.state_schema = self->input_schema;
    return compile(scope, self, all, ingot_format(scope, "+%s " SAMPLE_ALL_ROWS, self->model->name),
                   self->model->name, found);
}

static void point_at_live_rows(ingot_scope *scope, const sample *self, definition *input)
{
    input->header = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, input->header, "schema", self->input_schema);
    if (input->kind == DEFINITION_SOURCE) {
        ingot_put_text(scope, input->header, "name", input->name);
        ingot_put_text(scope, input->header, "table", SAMPLE_LIVE_ROWS);
        ingot_put(scope, input->header, "change_capture", ingot_new_boolean(scope, true));
        return;
    }
    ingot_put_text(scope, input->header, "alias", SAMPLE_LIVE_ROWS);
    if (input->kind == DEFINITION_MODEL) {
        ingot_put_text(scope, input->header, "materialized", "table");
        input->body = "SELECT 1";
        input->marks.count = 0;
    }
}

const compiled_project *sample_compile(ingot_scope *scope, sample *self, variation how,
                                       diagnostics *found)
{
    definition *model = copy_definition(scope, self->model);
    ingot_value *audits = NULL;
    const char *listed =
        ingot_format(scope, "[expression_is_true (name kit_audit, expression \"1 = %d\")]",
                     how.failing_audit ? 0 : 1);
    if (!diagnostics_collect(found, scope, header_parse_value(scope, listed, KIT_PLACE, &audits))) {
        return NULL;
    }
    ingot_put(scope, model->header, "audits", audits);
    if (how.alias != NULL) {
        ingot_put_text(scope, model->header, "alias", how.alias);
    }
    if (how.added_column) {
        model->body = ingot_sql(scope, "SELECT *, 1 AS kit_added FROM %Q AS original",
                                lexer_strip_semicolon(scope, model->body));
        model->marks.count = 0;
    }
    const definition_list all = with_model(scope, self, model);
    for (size_t i = 0; self->first_input != NULL && i < all.count; i++) {
        if (all.items[i]->kind <= DEFINITION_SOURCE &&
            strcmp(all.items[i]->name, self->first_input->name) == 0) {
            point_at_live_rows(scope, self, all.items[i]);
        }
    }
    self->project.settings.state_schema = self->schema;
    return compile(scope, self, all, model->name, NULL, found);
}
