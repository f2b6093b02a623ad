#include "compile/names.h"

#include "base/text.h"
#include "sql/place.h"

/* Each suggestion costs a pass over every name, so thousands of them would be quadratic. */
enum { MOST_SUGGESTIONS = 25 };

static const struct {
    const char *name;
    const char *reference;
    const char *remedy;
} kinds_of_node[] = {
    [NODE_MODEL] = {"model", "__ref", "a model is named by its file under models/"},
    [NODE_SEED] = {"seed", "__seed", "a seed is named by its CSV file under seeds/"},
    [NODE_SOURCE] = {"source", "__source", "declare it in a YAML file under sources/"},
    [NODE_FUNCTION] = {"function", "__udf", "a function is named by its file under functions/sql/"},
};

const char *node_kind_name(node_kind kind)
{
    return kinds_of_node[kind].name;
}

const char *names_nearest(name_finder *self, const char *name, unsigned kinds)
{
    if (self->suggestions++ >= MOST_SUGGESTIONS) {
        return NULL;
    }
    ingot_scope *scratch = ingot_open_scope(self->scope);
    ingot_names names = {0};
    for (size_t i = 0; i < self->compiled->nodes.count; i++) {
        const node *candidate = self->compiled->nodes.items[i];
        if ((KIND(candidate->kind) & kinds) != 0) {
            INGOT_PUSH(scratch, names, candidate->name);
        }
    }
    const char *nearest = text_nearest(scratch, name, &names);
    ingot_close_scope(scratch);
    return nearest;
}

ingot_status names_find(name_finder *self, const char *name, unsigned kinds, ingot_place place,
                        const node **found)
{
    ingot_scope *scope = self->scope;
    const compiled_project *compiled = self->compiled;
    const node_kind wanted = (node_kind)__builtin_ctz(kinds);
    *found = ingot_map_get(
        scope, wanted == NODE_FUNCTION ? compiled->functions_by_name : compiled->by_name, name);
    if (*found != NULL && (KIND((*found)->kind) & kinds) != 0) {
        return INGOT_OK;
    }
    if (*found != NULL) {
        ingot_fail_at(scope, place, "unknown_reference", "\"%s\" is a %s, not a %s", name,
                      node_kind_name((*found)->kind), node_kind_name(wanted));
        return ingot_hint(scope, "write %s(\"%s\")", kinds_of_node[(*found)->kind].reference, name);
    }
    const definition *disabled = ingot_map_get(scope, compiled->disabled, name);
    if (disabled != NULL) {
        ingot_fail_at(scope, place, "disabled_reference", "\"%s\" is disabled", name);
        return ingot_hint(scope, "enable it at %s, or disable what refers to it",
                          place_format(scope, disabled->place));
    }
    if (compiled->project->incomplete && (kinds & KIND(NODE_SOURCE)) != 0) {
        scope->error = NULL;
        return INGOT_FAILED;
    }
    ingot_fail_at(scope, place, "unknown_reference", "unknown %s \"%s\"", node_kind_name(wanted),
                  name);
    const char *nearest = names_nearest(self, name, kinds);
    return nearest != NULL ? ingot_hint(scope, "did you mean \"%s\"?", nearest)
                           : ingot_set_hint(scope, kinds_of_node[wanted].remedy);
}
