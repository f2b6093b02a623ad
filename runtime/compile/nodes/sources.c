#include "compile/nodes/sources.h"

#include "base/file.h"
#include "base/text.h"
#include "compile/endpoints.h"
#include "seed/seed.h"
#include "sql/literal.h"

static const ingot_option source_options[] = {
    INGOT_OPTION("schema", INGOT_OPTION_TEXT),
    INGOT_OPTION("table", INGOT_OPTION_TEXT),
    INGOT_OPTION("catalog", INGOT_OPTION_TEXT),
    INGOT_OPTION("expression", INGOT_OPTION_TEXT),
    INGOT_OPTION("path", INGOT_OPTION_TEXT),
    INGOT_OPTION("format", INGOT_OPTION_TEXT, .choices = "csv parquet json"),
    INGOT_OPTION("csv_settings", INGOT_OPTION_MAPPING),
    INGOT_OPTION("change_capture", INGOT_OPTION_BOOLEAN),
    INGOT_OPTION("managed", INGOT_OPTION_BOOLEAN),
    INGOT_OPTION("write_strategy", INGOT_OPTION_TEXT,
                 .choices = "table append delete_insert merge"),
    INGOT_OPTION("cursor_column", INGOT_OPTION_TEXT),
    INGOT_END_OF_OPTIONS,
};

static const ingot_option seed_options[] = {
    INGOT_OPTION("csv_settings", INGOT_OPTION_MAPPING),
    INGOT_END_OF_OPTIONS,
};

/* `shared` names the keys of a model that it takes too. */
static void check_header(const compiler *self, draft *made, const ingot_option *own,
                         const char *shared)
{
    ingot_scope *scope = self->scope;
    ingot_scope *scratch = ingot_open_scope(scope);
    const ingot_names names = text_split(scratch, shared, ' ');
    option_list options = {0};
    options_add(scratch, &options, own);
    if (made->node.kind == NODE_SEED) {
        options_add(scope, &options, made->node.endpoint->adapter->header_options);
    }
    for (const ingot_option *option = model_options; option->name != NULL; option++) {
        if (ingot_contains(&names, option->name)) {
            INGOT_PUSH(scratch, options, option);
        }
    }
    made->valid =
        options_check(scope, &options, draft_title(self, made), made->header, self->found);
    ingot_close_scope(scratch);
    made->valid &=
        seed_check_settings(scope, draft_entry(made, "csv_settings", INGOT_MAPPING), self->found);
}

static ingot_status fail_pair(const compiler *self, const draft *made, const char *key,
                              const char *problem)
{
    return ingot_fail_at(self->scope, ingot_place_of(made->header, key), "invalid_option",
                         "\"%s\" of %s %s", key, draft_title(self, made), problem);
}

static ingot_status check_origin(const compiler *self, const draft *made)
{
    const ingot_value *header = made->header;
    const bool has_path = ingot_get(header, "path") != NULL;
    const bool has_expression =
        ingot_get(header, "expression") != NULL || made->definition->body != NULL;
    const char *origin = has_path ? "path" : "expression";
    if ((has_path && has_expression) ||
        ((has_path || has_expression) && ingot_get(header, "table") != NULL)) {
        fail_pair(self, made, origin, "contradicts another key");
        return ingot_hint(self->scope, "give one of `table`, `expression` and `path`");
    }
    static const char *const files_only[] = {"format", "csv_settings"};
    for (size_t i = 0; !has_path && i < INGOT_COUNT(files_only); i++) {
        if (ingot_get(header, files_only[i]) != NULL) {
            return fail_pair(self, made, files_only[i], "needs a `path`");
        }
    }
    static const char *const stored_only[] = {"managed", "change_capture"};
    for (size_t i = 0; (has_path || has_expression) && i < INGOT_COUNT(stored_only); i++) {
        if (ingot_get_boolean(header, stored_only[i], false)) {
            return fail_pair(self, made, stored_only[i],
                             ingot_format(self->scope, "needs a table, not `%s`", origin));
        }
    }
    return INGOT_OK;
}

static ingot_status check_loading(const compiler *self, const draft *made)
{
    const ingot_value *header = made->header;
    const bool has_key = ingot_get(header, "unique_key") != NULL;
    if (ingot_get(header, "write_strategy") != NULL &&
        !ingot_get_boolean(header, "managed", false)) {
        return fail_pair(self, made, "write_strategy", "needs `managed: true`");
    }
    if (ingot_is(header, "write_strategy", "merge") && !has_key) {
        return fail_pair(self, made, "write_strategy", "needs a `unique_key`");
    }
    if (ingot_is(header, "write_strategy", "delete_insert") && !has_key &&
        ingot_get(header, "cursor_column") == NULL) {
        return fail_pair(self, made, "write_strategy", "needs a `cursor_column` or a `unique_key`");
    }
    return INGOT_OK;
}

void sources_declare(compiler *self, draft *made)
{
    check_header(self, made, source_options, "enabled tags description columns audits unique_key");
    made->valid = made->valid && compiler_check(self, check_origin(self, made)) &&
                  compiler_check(self, check_loading(self, made));
    endpoints_assign(self, made, "catalog");
}

static ingot_status read_files(const compiler *self, draft *made, const ingot_value *path)
{
    ingot_scope *scope = self->scope;
    const ingot_adapter *adapter = made->node.engine->adapter;
    if (adapter->read_files == NULL) {
        ingot_fail(scope, "unsupported", "%s needs to read files, which adapter \"%s\" cannot",
                   draft_title(self, made), adapter->name);
        return ingot_hint(scope, "give it the `catalog` of a duckdb connection, or make it a seed");
    }
    const char *query = NULL;
    INGOT_TRY(adapter->read_files(
        scope, path_join(scope, self->project->settings.project_directory, path->text),
        made->header, &query));
    made->node.query = template_of_text(scope, query, path->place);
    if (substitution_holds_secret(self->expander.values, path->text)) {
        draft_hold_secret(made, path->place);
    }
    return INGOT_OK;
}

void sources_link(compiler *self, draft *made)
{
    if (!made->valid) {
        return;
    }
    const ingot_value *expression = ingot_get(made->header, "expression");
    const ingot_value *path = ingot_get(made->header, "path");
    if (path != NULL) {
        compiler_check(self, error_locate(self->scope, read_files(self, made, path), path->place));
    } else if (expression != NULL || made->definition->body != NULL) {
        expansion piece = expression != NULL ? expansion_of_value(expression, "the expression")
                                             : expansion_of_body(made->definition, "the query");
        draft_expand_query(self, made, &piece);
    }
}

void sources_load(compiler *self, draft *made)
{
    ingot_scope *scope = self->scope;
    node *source = &made->node;
    if (!made->valid || !ingot_get_boolean(made->header, "managed", false)) {
        return;
    }
    const ingot_status status = python_load_materialization(
        self->request->interpreter, scope, source->name,
        path_join(scope, self->project->settings.project_directory, "loaders"),
        &source->materialization);
    if (compiler_check(self, error_locate(scope, status, source->place))) {
        source->traits = source->materialization->traits;
    }
    /* The source's own strategy wins over that of its loader. */
    if (ingot_is(made->header, "write_strategy", "table")) {
        source->traits &= ~(uint32_t)INGOT_ACCUMULATES;
    } else if (ingot_get(made->header, "write_strategy") != NULL) {
        source->traits |= INGOT_ACCUMULATES;
    }
}

void seeds_declare(compiler *self, draft *made)
{
    endpoints_assign(self, made, "connection");
    check_header(self, made, seed_options,
                 "schema alias connection enabled tags description columns audits contract grants "
                 "grants_mode copy_grants indexes");
    endpoints_check_header(self, made);
}
