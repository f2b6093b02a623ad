/* Only data is written here. The page in page/ draws it, and inserts every name and value as text.
 */
#include "report/html.h"

#include "base/value.h"
#include "report/terminal.h"

/* Made by page/embed.cmake. */
extern const char page_before_data[];
extern const char page_after_data[];

static ingot_value *describe_columns(ingot_scope *scope, const node *subject)
{
    ingot_value *entries = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < subject->columns.count; i++) {
        const ingot_column *column = subject->columns.items[i];
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, entry, "name", column->name);
        ingot_put_text(scope, entry, "type", column->type);
        ingot_put_text(scope, entry, "description", column->comment);
        ingot_put(scope, entry, "not_null", ingot_new_boolean(scope, column->not_null));
        INGOT_PUSH(scope, entries->items, entry);
    }
    return entries;
}

static ingot_value *describe_audits(ingot_scope *scope, const node *subject)
{
    ingot_value *entries = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < subject->audits.count; i++) {
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, entry, "name", subject->audits.items[i]->name);
        ingot_put_text(scope, entry, "column", subject->audits.items[i]->column);
        INGOT_PUSH(scope, entries->items, entry);
    }
    return entries;
}

static ingot_value *describe_node(ingot_scope *scope, const node *subject)
{
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "name", subject->name);
    ingot_put_text(scope, entry, "materialized", subject->materialized);
    ingot_put_text(scope, entry, "file", subject->place.file);
    ingot_put_text(scope, entry, "description", subject->description);
    if (subject->relation != NULL && (subject->kind != NODE_SOURCE || subject->query == NULL)) {
        ingot_put_text(scope, entry, "relation", ingot_display(scope, subject->relation));
    }
    ingot_put_text(scope, entry, "sql", subject->query != NULL ? subject->query->text : NULL);
    ingot_put(scope, entry, "tags", ingot_new_names(scope, &subject->tags));
    ingot_put(scope, entry, "contract", ingot_new_boolean(scope, subject->contract_enforced));
    ingot_put(scope, entry, "columns", describe_columns(scope, subject));
    ingot_put(scope, entry, "audits", describe_audits(scope, subject));

    ingot_value *parents = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < subject->parents.count; i++) {
        INGOT_PUSH(scope, parents->items,
                   ingot_new_integer(scope, (int64_t)subject->parents.items[i]->index));
    }
    ingot_put(scope, entry, "parents", parents);
    return entry;
}

/* A browser would round a long number, and a bad row must be shown as it is. */
static void spell_out_bad_rows(ingot_scope *scope, ingot_value *value, bool inside)
{
    for (size_t i = 0; i < value->items.count; i++) {
        ingot_value *item = value->items.items[i];
        if (inside && value->type == INGOT_MAPPING && item->type != INGOT_NULL) {
            item->text = item->text != NULL ? item->text : ingot_to_json(scope, item);
            item->type = INGOT_TEXT;
        } else {
            spell_out_bad_rows(scope, item, inside || ingot_equal(item->key, "bad_rows"));
        }
    }
}

/* Escapes each `<`, so that the data cannot end its script element. In JSON it can occur only
 * inside strings. */
static void append_inert(ingot_buffer *page, const char *json)
{
    for (const char *mark = strchr(json, '<'); mark != NULL; mark = strchr(json, '<')) {
        ingot_append_bytes(page, json, (size_t)(mark - json));
        ingot_append(page, "\\u003c");
        json = mark + 1;
    }
    ingot_append(page, json);
}

const char *html_report(ingot_scope *scope, const compiled_project *compiled, ingot_value *results)
{
    ingot_value *nodes = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        INGOT_PUSH(scope, nodes->items, describe_node(scope, compiled->nodes.items[i]));
    }
    if (results != NULL) {
        spell_out_bad_rows(scope, results, false);
    }
    ingot_value *data = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, data, "project", compiled->project->settings.project);
    ingot_put_text(scope, data, "target", compiled->project->settings.target);
    ingot_put(scope, data, "nodes", nodes);
    ingot_put(scope, data, "run", results);

    ingot_buffer page = ingot_new_buffer(scope);
    ingot_append(&page, page_before_data);
    append_inert(&page, terminal_clean_json(scope, value_to_public_json(scope, data)));
    ingot_append(&page, page_after_data);
    return page.text;
}
