#include "compile/compiler.h"

#include "compile/placement.h"

const char *draft_title(const compiler *self, const draft *made)
{
    return ingot_format(self->scope, "%s \"%s\"", node_kind_name(made->node.kind), made->node.name);
}

ingot_value *draft_entry(const draft *made, const char *key, int32_t type)
{
    ingot_value *entry = options_entry(made->header, key);
    return entry != NULL && entry->type == type ? entry : NULL;
}

void draft_place(const compiler *self, draft *made, const char *schema, const char *name)
{
    const char *name_key = made->node.kind == NODE_SOURCE ? "table" : "alias";
    const char *own = schema != NULL ? schema : ingot_get_text(made->header, "schema", NULL);
    const ingot_dialect *outer =
        ingot_use_dialect(self->scope, made->node.endpoint->adapter->sql_dialect);
    made->node.relation = ingot_new_relation(
        self->scope, placement_schema(self->scope, self->project, &made->node, own),
        name != NULL ? name : ingot_get_text(made->header, name_key, made->node.name));
    ingot_use_dialect(self->scope, outer);
}

void draft_follow(const compiler *self, draft *made, const expansion *piece)
{
    for (size_t i = 0; i < piece->mentions.count; i++) {
        if (piece->mentions.items[i].named != &made->node) {
            INGOT_PUSH(self->scope, made->parents, piece->mentions.items[i]);
        }
    }
}

void draft_hold_secret(draft *made, ingot_place place)
{
    made->secret_place = made->holds_secret ? made->secret_place : place;
    made->holds_secret = true;
}

void draft_expand_query(compiler *self, draft *made, expansion *piece)
{
    made->node.query = expand_one(&self->expander, piece);
    if (piece->holds_secret) {
        draft_hold_secret(made, piece->secret_place);
    }
    for (size_t i = 0; i < piece->mentions.count; i++) {
        draft *input = draft_of(piece->mentions.items[i].named);
        if (input->last_reader == made) {
            continue;
        }
        input->last_reader = made;
        INGOT_PUSH(self->scope, made->parents, piece->mentions.items[i]);
        INGOT_PUSH(self->scope, made->reads, piece->mentions.items[i]);
        if (input->node.kind != NODE_FUNCTION) {
            INGOT_PUSH(self->scope, made->node.inputs, &input->node);
        }
    }
}

ingot_status compiler_fail_secret(const compiler *self, const char *holder, ingot_place place)
{
    ingot_fail_at(self->scope, place, "stored_secret", "a secret cannot be part of %s", holder);
    ingot_detail(self->scope, "the engine would store it where others can read it");
    return ingot_hint(self->scope, "use a secret only in a table's query or in a hook");
}

const char *compiler_read_description(const compiler *self, const ingot_value *mapping)
{
    const char *description = ingot_get_text(mapping, "description", NULL);
    if (description != NULL && substitution_gave(self->expander.values, description) &&
        substitution_holds_secret(self->expander.values, description)) {
        compiler_check(self, compiler_fail_secret(self, "a description",
                                                  ingot_place_of(mapping, "description")));
    }
    return description;
}

ingot_status compiler_fail_duplicate(const compiler *self, const definition *first,
                                     const definition *second)
{
    ingot_fail_at(self->scope, second->place, "duplicate_name", "the name \"%s\" is used twice",
                  second->name);
    return ingot_hint(self->scope, "it is also at %s; rename one of them",
                      place_format(self->scope, first->place));
}
