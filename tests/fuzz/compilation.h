/* A small project in memory, for the targets that fuzz the compiler: a <- b <- c, and a source. */
#pragma once

#include <stdlib.h>

#include "compile/compiled.h"
#include "plugin/toolkit.h"
#include "sql/header.h"
#include "sql/place.h"

static inline void add_definition(ingot_scope *scope, project *made, definition_kind kind,
                                  const char *name, const char *text, diagnostics *found)
{
    const ingot_place place = place_of_file(ingot_format(scope, "models/%s.sql", name));
    sql_file file;
    if (diagnostics_collect(found, scope, header_parse(scope, text, place, "MODEL", &file))) {
        definition *added = INGOT_NEW(scope, definition);
        *added = (definition){kind, name, place, file.header, file.body, file.body_place};
        added->broken = !substitution_apply_to_header(made->substitution, file.header, found);
        INGOT_PUSH(scope, made->definitions, added);
    }
}

/* Whatever was substituted, the query is one statement whose holes lie in order inside it. */
static inline bool is_sound(ingot_scope *scope, const sql_template *query)
{
    template_list statements = {0};
    size_t end = 0;
    for (size_t i = 0; i < query->holes.count; i++) {
        const sql_hole *hole = &query->holes.items[i];
        if (hole->offset < end) {
            return false;
        }
        end = hole->offset + hole->length;
    }
    return end <= query->length && strlen(query->text) == query->length &&
           template_place(query, query->length / 2).file != NULL &&
           template_split(scope, query, &statements) == INGOT_OK && statements.count == 1;
}

/* `model` is the text of the model x, and `audit` that of the generic audit g, which b uses.
 * Returns whether they compiled. */
static inline bool compile_sample(ingot_scope *scope, const char *model, const char *audit_text,
                                  const char *selector)
{
    static const ingot_adapter adapter = {.size = sizeof adapter,
                                          .name = "postgres",
                                          .default_schema = "public",
                                          .name_limit = 63,
                                          .capabilities = UINT64_MAX};
    static const ingot_materialization table = {
        .size = sizeof table,
        .name = "table",
        .traits = INGOT_TAKES_EXPECTATIONS | INGOT_TAKES_CURSOR | INGOT_TAKES_PLACEHOLDERS};
    diagnostics found = {0};
    ingot_value *settings = NULL;
    ingot_from_json(scope,
                    "{\"name\": \"p\", \"vars\": {\"n\": -1, \"q\": \"it's\", \"l\": [1, null]}}",
                    &settings);
    project *made = project_from_documents(scope, &(project_request){.directory = "/nonexistent"},
                                           "f", settings, NULL, &found);
    add_definition(scope, made, DEFINITION_SOURCE, "s", "SELECT 1", &found);
    add_definition(scope, made, DEFINITION_MODEL, "a", "MODEL (tags [t]) TABLE __source('s')",
                   &found);
    add_definition(scope, made, DEFINITION_MODEL, "b",
                   "MODEL (audits [g (column c)]) TABLE __ref('a')", &found);
    add_definition(scope, made, DEFINITION_MODEL, "c", "TABLE __ref('b')", &found);
    add_definition(scope, made, DEFINITION_MODEL, "x", model, &found);
    add_definition(scope, made, DEFINITION_GENERIC_AUDIT, "g", audit_text, &found);

    compile_request request = {.project = made, .plugins = registry_new(scope)};
    registry_add(request.plugins, COMPONENT_ADAPTER, adapter.name, "f", &adapter);
    registry_add(request.plugins, COMPONENT_MATERIALIZATION, table.name, "f", &table);
    INGOT_PUSH(scope, request.select, selector);
    const compiled_project *compiled = compile_project(scope, &request, &found);
    if ((compiled == NULL) != (found.errors.count > 0)) {
        abort();
    }
    size_t selected = 0;
    for (size_t i = 0; compiled != NULL && i < compiled->nodes.count; i++) {
        const node *next = compiled->nodes.items[i];
        selected += next->selected;
        if (next->query == NULL || !is_sound(scope, next->query)) {
            abort();
        }
    }
    if (compiled != NULL && selected == 0) {
        abort();
    }
    return compiled != NULL;
}

/* If the sample itself were refused, every input would stop short of the code that it is for. */
int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerInitialize(int *count, char ***words)
{
    (void)count;
    (void)words;
    ingot_scope *scope = toolkit_open_root();
    if (!compile_sample(scope, "SELECT @@'q' FROM __ref('c')", "SELECT @column FROM @relation",
                        "+x")) {
        abort();
    }
    ingot_close_scope(scope);
    return 0;
}
