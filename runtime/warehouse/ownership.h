/* Which of a project's nodes stands behind a relation. */
#pragma once

#include "compile/compiled.h"

/* The model, seed or loaded source that writes the relation; NULL if none does. */
const node *ownership_find_builder(const compiled_project *compiled, const catalog *where,
                                   const ingot_relation *relation);

/* The models that write the same relation as `model`, itself among them. */
node_list ownership_list_writers(ingot_scope *scope, const compiled_project *compiled,
                                 const node *model);

/* A source that reads the very relation that `writer` builds; NULL if there is none. */
const node *ownership_find_source(const compiled_project *compiled, const node *writer);

/* Whether the project builds the relation, or reads it as a source. */
bool ownership_is_named(const compiled_project *compiled, const catalog *where,
                        const ingot_relation *relation);

/* Whether the project builds the table, or declares it a source with `change_capture: true`. */
bool ownership_allows_capture(const compiled_project *compiled, const catalog *where,
                              const ingot_relation *table);
