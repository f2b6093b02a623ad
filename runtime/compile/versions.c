#include "compile/versions.h"

#include <stdlib.h>

#include "base/text.h"
#include "compile/expand/python_source.h"
#include "compile/logic.h"
#include "compile/nodes/defaults.h"
#include "compile/nodes/model_keys.h"

typedef struct hasher {
    const compiler *compiler;
    ingot_scope *scope;
    ingot_names secrets;
    ingot_map *python_sources; /* by file */
    ingot_buffer logic;        /* used again for each node */
} hasher;

static void add_word(ingot_buffer *buffer, const char *word)
{
    ingot_append_bytes(buffer, word, strlen(word));
    ingot_append_bytes(buffer, "\n", 1);
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp((*(ingot_value *const *)left)->key, (*(ingot_value *const *)right)->key);
}

/* Neither the order of a mapping's keys nor the brackets around a lone item change the hash. */
static void add_value(hasher *self, const ingot_value *value)
{
    if (value->type == INGOT_SEQUENCE && value->items.count == 1) {
        add_value(self, value->items.items[0]);
        return;
    }
    if (value->text != NULL) {
        const bool given = substitution_gave(self->compiler->expander.values, value->text);
        add_word(&self->logic,
                 given ? logic_mask(self->scope, &self->secrets, value->text) : value->text);
    }
    ingot_values items = {0};
    for (size_t i = 0; i < value->items.count; i++) {
        INGOT_PUSH(self->scope, items, value->items.items[i]);
    }
    if (value->type == INGOT_MAPPING && items.count > 1) {
        qsort((void *)items.items, items.count, sizeof *items.items, compare_keys);
    }
    for (size_t i = 0; i < items.count; i++) {
        add_word(&self->logic, items.items[i]->key != NULL ? items.items[i]->key : "[");
        add_value(self, items.items[i]);
        add_word(&self->logic, "]");
    }
}

static void add_entry(hasher *self, const ingot_value *header, const char *key)
{
    const ingot_value *entry = ingot_get(header, key);
    if (entry != NULL) {
        add_word(&self->logic, key);
        add_value(self, entry);
    }
}

/* A key at its default is left out, so that a release may add keys. */
static void add_options(hasher *self, const draft *made)
{
    const ingot_materialization *materialization = made->component->descriptor;
    for (const ingot_option *option = materialization->options;
         option != NULL && option->name != NULL;
         option = (const ingot_option *)((const char *)option + option->size)) {
        const bool matters = !INGOT_HAS(option, flags) || (option->flags & INGOT_NOT_LOGIC) == 0;
        if (matters &&
            (option->fallback == NULL || !ingot_is(made->header, option->name, option->fallback))) {
            add_entry(self, made->header, option->name);
        }
    }
}

/* Without running Python, the keys that the file takes are unknown. So every key in the model's
 * header counts, and so does each default that the file's text mentions. */
static void add_python(hasher *self, const draft *made)
{
    ingot_scope *scope = self->scope;
    const char *file = made->component->file;
    const char *source = ingot_map_get(scope, self->python_sources, file);
    if (source == NULL) {
        source =
            python_source_read(scope, self->compiler->project->settings.project_directory, file);
        ingot_map_put(scope, self->python_sources, file, source);
    }
    add_word(&self->logic, ingot_digest(scope, source));

    option_list common = {0};
    options_add(scope, &common, model_options);
    options_add(scope, &common, expectation_options);
    options_add(scope, &common, made->node.endpoint->adapter->header_options);
    const ingot_values layers = defaults_layers(self->compiler, made->definition);
    ingot_value *own = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < layers.count; i++) {
        for (size_t j = 0; j < layers.items[i]->items.count; j++) {
            const ingot_value *entry = layers.items[i]->items.items[j];
            const char *key = text_lower(scope, entry->key);
            if (options_find(&common, key) == NULL &&
                (i + 1 == layers.count || strstr(source, key) != NULL)) {
                ingot_put(scope, own, key, entry);
            }
        }
    }
    add_value(self, own);
}

static void add_model_keys(hasher *self, const draft *made)
{
    const node *model = &made->node;
    if (text_ends_with(made->component->file, ".py")) {
        add_python(self, made);
    } else {
        add_options(self, made);
    }
    if (!made->component->is_built_in) {
        add_entry(self, made->header, "config");
    }
    add_entry(self, made->header, "placeholders");
    for (size_t i = 0; i < model->expectations.count; i++) {
        if (model->expectations.items[i]->action == INGOT_EXPECT_DROP) {
            logic_add_sql(&self->logic, model, model->expectation_sql.items[i]);
        }
    }
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Sorts the lines, whose order means nothing. */
static const char *join_sorted(ingot_scope *scope, ingot_names *lines)
{
    if (lines->count > 1) {
        qsort((void *)lines->items, lines->count, sizeof *lines->items, compare_texts);
    }
    return ingot_join(scope, lines, ", ");
}

static void add_types(hasher *self, const ingot_columns *columns)
{
    ingot_names typed = {0};
    for (size_t i = 0; i < columns->count; i++) {
        const ingot_column *column = columns->items[i];
        if (column->type != NULL) {
            INGOT_PUSH(self->scope, typed,
                       ingot_sql(self->scope, "%I %s", text_lower(self->scope, column->name),
                                 column->type));
        }
    }
    logic_add_code(&self->logic, join_sorted(self->scope, &typed));
}

/* Hashes everything but the SQL. A source's location is left out, since it differs between
 * targets. */
static void add_setup(hasher *self, const draft *made)
{
    const node *subject = &made->node;
    add_word(&self->logic, subject->materialized);
    add_word(&self->logic, self->compiler->project->settings.timezone);
    add_types(self, &subject->columns);
    if (subject->kind == NODE_MODEL) {
        add_model_keys(self, made);
    }
}

static bool accumulates(const node *subject)
{
    return (subject->traits & (INGOT_ACCUMULATES | INGOT_KEEPS_HISTORY)) != 0;
}

/* The key of a table or a view is only checked, and cannot change its rows. */
static const char *key_of(const hasher *self, const draft *made)
{
    const ingot_names *key = &made->node.unique_key;
    if (made->node.kind != NODE_MODEL || key->count == 0 ||
        (made->component->is_built_in && !accumulates(&made->node))) {
        return "";
    }
    ingot_names names = {0};
    for (size_t i = 0; i < key->count; i++) {
        INGOT_PUSH(self->scope, names, text_lower(self->scope, key->items[i]));
    }
    return ingot_copy(self->compiler->scope, join_sorted(self->scope, &names));
}

/* The query names each node once, but an expectation may name it again. */
static void list_reads(ingot_scope *scope, draft *made)
{
    node_list *reads = &made->node.logic.reads;
    for (size_t i = 0; i < made->reads.count; i++) {
        const node *named = made->reads.items[i].named;
        bool listed = named == &made->node;
        for (size_t j = 0; made->node.expectations.count > 0 && j < reads->count; j++) {
            listed |= reads->items[j] == named;
        }
        if (!listed) {
            INGOT_PUSH(scope, *reads, named);
        }
    }
}

static void hash_node(hasher *self, draft *made)
{
    node *subject = &made->node;
    list_reads(self->compiler->scope, made);
    subject->logic.secrets = made->holds_secret ? self->secrets : (ingot_names){0};
    self->logic.length = 0;
    add_setup(self, made);
    subject->logic.setup = text_hash(self->logic.text, self->logic.length);
    subject->logic.key = key_of(self, made);
}

void versions_hash(const compiler *self)
{
    ingot_scope *scratch = ingot_open_scope(self->scope);
    hasher work = {.compiler = self,
                   .scope = scratch,
                   .secrets = substitution_secrets(self->expander.values),
                   .python_sources = ingot_new_map(scratch),
                   .logic = ingot_new_buffer(scratch)};
    for (size_t i = 0; i < self->drafts.count; i++) {
        hash_node(&work, self->drafts.items[i]);
    }
    ingot_close_scope(scratch);
}

void versions_link(const compiler *self)
{
    for (size_t i = self->drafts.count; i-- > 0;) {
        draft *made = self->drafts.items[i];
        node_logic *logic = &made->node.logic;
        const uint32_t traits = made->node.traits;
        logic->accumulates = accumulates(&made->node);
        logic->is_incremental = logic->accumulates && (traits & INGOT_TAKES_CURSOR) != 0;
        logic->is_live =
            (traits & INGOT_MAKES_VIEW) != 0 && (made->needs & INGOT_CAN_NATIVE_VIEW) == 0;
        logic->is_its_query =
            made->node.kind == NODE_MODEL && made->component->is_built_in && !logic->accumulates;
        for (size_t j = 0; j < logic->reads.count; j++) {
            draft_of(logic->reads.items[j])->node.logic.is_followed |=
                logic->is_incremental || logic->is_followed;
            draft_of(logic->reads.items[j])->node.logic.is_gathered |=
                logic->accumulates || logic->is_gathered;
        }
    }
}
