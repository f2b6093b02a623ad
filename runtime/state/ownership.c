#include "state/ownership.h"

#include <strings.h>

bool ownership_is_at(const node *candidate, const ingot_relation *relation)
{
    const ingot_relation *own = candidate->relation;
    if (own->schema == NULL || relation->schema == NULL) {
        return false;
    }
    return (candidate->endpoint->adapter->capabilities & INGOT_IGNORES_CASE) != 0
               ? strcasecmp(own->name, relation->name) == 0 &&
                     strcasecmp(own->schema, relation->schema) == 0
               : strcmp(own->name, relation->name) == 0 &&
                     strcmp(own->schema, relation->schema) == 0;
}

/* `source_key` is the header key that must be true for a source to count; NULL for any. */
static const node *find(const compiled_project *compiled, const endpoint *where,
                        const ingot_relation *relation, const char *source_key)
{
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        const node *candidate = compiled->nodes.items[i];
        const bool counts =
            candidate->kind == NODE_SOURCE
                ? (source_key == NULL ? !node_is_inlined(candidate)
                                      : ingot_get_boolean(candidate->header, source_key, false))
                : candidate->kind != NODE_FUNCTION;
        if (counts && candidate->endpoint == where && ownership_is_at(candidate, relation)) {
            return candidate;
        }
    }
    return NULL;
}

const node *ownership_find_builder(const compiled_project *compiled, const endpoint *where,
                                   const ingot_relation *relation)
{
    return find(compiled, where, relation, "managed");
}

node_list ownership_list_writers(ingot_scope *scope, const compiled_project *compiled,
                                 const node *model)
{
    node_list writers = {0};
    for (size_t i = 0; i < compiled->nodes.count; i++) {
        const node *candidate = compiled->nodes.items[i];
        if (candidate == model ||
            (candidate->kind == NODE_MODEL && candidate->endpoint == model->endpoint &&
             ownership_is_at(candidate, model->relation))) {
            INGOT_PUSH(scope, writers, candidate);
        }
    }
    return writers;
}

const node *ownership_find_source(const compiled_project *compiled, const node *writer)
{
    for (size_t i = 0; writer->kind != NODE_SOURCE && i < compiled->nodes.count; i++) {
        const node *candidate = compiled->nodes.items[i];
        if (candidate->kind == NODE_SOURCE && candidate->query == NULL &&
            candidate->endpoint == writer->endpoint &&
            ownership_is_at(candidate, writer->relation)) {
            return candidate;
        }
    }
    return NULL;
}

const node *ownership_find_named(const compiled_project *compiled, const endpoint *where,
                                 const ingot_relation *relation)
{
    return find(compiled, where, relation, NULL);
}

bool ownership_is_named_anywhere(const compiled_project *compiled, const endpoint *where,
                                 const ingot_relation *relation, bool by_sources_too)
{
    for (size_t i = 0; i < compiled->endpoints.count; i++) {
        const endpoint *other = compiled->endpoints.items[i];
        if (other->adapter == where->adapter &&
            find(compiled, other, relation, by_sources_too ? NULL : "managed") != NULL) {
            return true;
        }
    }
    return false;
}

bool ownership_allows_capture(const compiled_project *compiled, const endpoint *where,
                              const ingot_relation *table)
{
    return ownership_find_builder(compiled, where, table) != NULL ||
           find(compiled, where, table, "change_capture") != NULL;
}
