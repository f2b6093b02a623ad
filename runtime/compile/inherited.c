#include "compile/inherited.h"

#include "base/secrets.h"
#include "sql/literal.h"

/* A view or a function is stored as SQL, so what it reads cannot be copied to it for one run. */
static ingot_status check_connection(const compiler *self, const draft *made, const mention *read,
                                     bool is_stored)
{
    const node *named = read->named;
    if (named->endpoint == made->node.engine || (!is_stored && named->kind != NODE_FUNCTION)) {
        return INGOT_OK;
    }
    ingot_fail_at(self->scope, read->place, "unsupported",
                  "%s on connection \"%s\" cannot use %s on connection \"%s\"",
                  draft_title(self, made), made->node.engine->name,
                  draft_title(self, draft_of(named)), named->endpoint->name);
    return named->kind == NODE_FUNCTION
               ? ingot_hint(self->scope, "give both the same `connection`")
               : ingot_hint(self->scope, "a view reads one engine; a table can read across them");
}

static ingot_status measure_inlined(const compiler *self, draft *made)
{
    const sql_template *query = made->node.query;
    size_t length = 0;
    int depth = 0;
    for (size_t i = 0; query != NULL && i < query->holes.count; i++) {
        const sql_hole *hole = &query->holes.items[i];
        const draft *input = hole->kind != HOLE_REFERENCE
                                 ? NULL
                                 : ingot_map_get(self->scope, self->compiled->by_name, hole->name);
        if (input == NULL || !node_is_inlined(&input->node)) {
            continue;
        }
        length += input->node.query->length + input->inlined_length;
        depth = input->inlined_depth >= depth ? input->inlined_depth + 1 : depth;
        if (length > TEXT_LIMIT) {
            return literal_fail_expansion(self->scope, hole->place, draft_title(self, made));
        }
        if (depth > NESTING_LIMIT) {
            literal_fail_nesting(self->scope, hole->place);
            return ingot_hint(self->scope, "make one of the sources in this chain a model");
        }
    }
    made->inlined_length = length;
    made->inlined_depth = depth;
    return INGOT_OK;
}

static bool was_given(const substitution *values, const ingot_value *value, const char *secret)
{
    bool found = value->text != NULL && substitution_gave(values, value->text) &&
                 secrets_find(value->text, secret) != NULL;
    for (size_t i = 0; !found && i < value->items.count; i++) {
        found = was_given(values, value->items.items[i], secret);
    }
    return found;
}

/* Only custom plugins have their values searched for secrets at run time. What a built-in stores is
 * known and checked here, and a search could mistake its watermark for a short secret. */
static void list_secrets(const compiler *self, draft *made)
{
    const substitution *values = self->expander.values;
    const ingot_names read = substitution_secrets(values);
    const ingot_value *vars = self->project->vars;
    if (made->holds_secret) {
        made->node.sql_secrets = read;
    }
    for (size_t i = 0; made->node.is_custom && i < read.count; i++) {
        if (made->holds_secret || was_given(values, made->header, read.items[i]) ||
            (vars != NULL && was_given(values, vars, read.items[i]))) {
            INGOT_PUSH(self->scope, made->node.secrets, read.items[i]);
        }
    }
}

void inherited_check(const compiler *self, draft *made)
{
    if (!made->valid) {
        return;
    }
    const bool is_function = made->node.kind == NODE_FUNCTION;
    const bool is_stored = is_function || (made->node.traits & INGOT_MAKES_VIEW) != 0;
    for (size_t i = 0; i < made->reads.count; i++) {
        const mention *read = &made->reads.items[i];
        const draft *input = draft_of(read->named);
        compiler_check(self, check_connection(self, made, read, is_stored));
        if (input->node.kind == NODE_SOURCE && input->holds_secret) {
            draft_hold_secret(made, read->place);
        }
    }
    if (is_stored && made->holds_secret) {
        compiler_check(self, compiler_fail_secret(self, is_function ? "a function" : "a view",
                                                  made->secret_place));
    }
    made->node.is_custom = made->node.materialization != NULL &&
                           (made->component == NULL || !made->component->is_built_in);
    list_secrets(self, made);
    compiler_check(self, measure_inlined(self, made));
}
