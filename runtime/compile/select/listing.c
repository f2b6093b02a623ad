#include "compile/select/listing.h"

static ingot_value *describe(ingot_scope *scope, const node *listed)
{
    const bool is_stored = !node_is_inlined(listed);
    ingot_names parents = {0};
    for (size_t i = 0; i < listed->parents.count; i++) {
        INGOT_PUSH(scope, parents, listed->parents.items[i]->name);
    }
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "name", listed->name);
    ingot_put_text(scope, entry, "kind", node_kind_name(listed->kind));
    ingot_put_text(scope, entry, "materialized", listed->materialized);
    ingot_put_text(scope, entry, "file", listed->place.file);
    ingot_put_text(scope, entry, "connection", listed->endpoint->name);
    ingot_put_text(scope, entry, "schema", is_stored ? listed->relation->schema : NULL);
    ingot_put_text(scope, entry, "table", is_stored ? listed->relation->name : NULL);
    ingot_put_text(scope, entry, "description", listed->description);
    ingot_put(scope, entry, "tags", ingot_new_names(scope, &listed->tags));
    ingot_put(scope, entry, "parents", ingot_new_names(scope, &parents));
    return entry;
}

ingot_value *listing_json(ingot_scope *scope, const node_list *nodes)
{
    ingot_value *entries = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < nodes->count; i++) {
        INGOT_PUSH(scope, entries->items, describe(scope, nodes->items[i]));
    }
    return entries;
}

/* A function may share its name with a model, so it is drawn as `name()`. */
static void append_id(ingot_buffer *dot, const node *drawn)
{
    ingot_append(dot, "\"");
    for (const char *at = drawn->name; *at != '\0'; at++) {
        ingot_append(dot, *at == '"' || *at == '\\' ? "\\" : "");
        ingot_append_bytes(dot, at, 1);
    }
    ingot_append(dot, drawn->kind == NODE_FUNCTION ? "()\"" : "\"");
}

const char *listing_dot(ingot_scope *scope, const compiled_project *compiled,
                        const node_list *nodes)
{
    static const char *const shapes[] = {[NODE_MODEL] = "box",
                                         [NODE_SEED] = "note",
                                         [NODE_SOURCE] = "cylinder",
                                         [NODE_FUNCTION] = "ellipse"};
    bool *is_drawn = ingot_allocate(scope, compiled->nodes.count);
    ingot_buffer dot = ingot_new_buffer(scope);
    ingot_append(&dot, "digraph ingot {\n  rankdir=LR;\n");
    for (size_t i = 0; i < nodes->count; i++) {
        const node *drawn = nodes->items[i];
        is_drawn[drawn->index] = true;
        ingot_append(&dot, "  ");
        append_id(&dot, drawn);
        ingot_append_format(&dot, " [shape=%s];\n", shapes[drawn->kind]);
        for (size_t j = 0; j < drawn->parents.count; j++) {
            if (is_drawn[drawn->parents.items[j]->index]) {
                ingot_append(&dot, "  ");
                append_id(&dot, drawn->parents.items[j]);
                ingot_append(&dot, " -> ");
                append_id(&dot, drawn);
                ingot_append(&dot, ";\n");
            }
        }
    }
    ingot_append(&dot, "}");
    return dot.text;
}
