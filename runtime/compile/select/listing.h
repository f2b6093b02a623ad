/* Nodes as the JSON of `ingot ls` and `ingot compile`, and as a Graphviz graph. */
#pragma once

#include "compile/compiled.h"

ingot_value *listing_json(ingot_scope *scope, const node_list *nodes);
/* With the edges between the given nodes, which come parents first. */
const char *listing_dot(ingot_scope *scope, const compiled_project *compiled,
                        const node_list *nodes);
