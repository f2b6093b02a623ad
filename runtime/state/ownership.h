/* Which of a project's nodes stands behind a relation. */
#pragma once

#include "compile/compiled.h"

/* Whether the node's relation has this name, as its engine compares names. */
bool ownership_is_at(const node *candidate, const ingot_relation *relation);

/* The model, seed or loaded source that writes the relation; NULL if none does. */
const node *ownership_find_builder(const compiled_project *compiled, const endpoint *where,
                                   const ingot_relation *relation);

/* The models that write the same relation as `model`, itself among them. */
node_list ownership_list_writers(ingot_scope *scope, const compiled_project *compiled,
                                 const node *model);

/* A source that reads the very relation that `writer` builds; NULL if there is none. */
const node *ownership_find_source(const compiled_project *compiled, const node *writer);

/* The node that builds the relation, or reads it as a source; NULL if there is none. */
const node *ownership_find_named(const compiled_project *compiled, const endpoint *where,
                                 const ingot_relation *relation);

/* Whether a node builds a relation of this name through any connection of the same adapter. Nothing
 * tells for certain whether two connections lead to one database. */
bool ownership_is_named_anywhere(const compiled_project *compiled, const endpoint *where,
                                 const ingot_relation *relation, bool by_sources_too);

/* Whether the project builds the table, or declares it a source with `change_capture: true`. */
bool ownership_allows_capture(const compiled_project *compiled, const endpoint *where,
                              const ingot_relation *table);
