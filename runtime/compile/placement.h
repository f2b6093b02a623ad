/* The schema that a target gives to what it builds. */
#pragma once

#include "compile/compiled.h"

/* `own` is the schema that the node names, or NULL. A source stays where it says it is, even one
 * that a loader fills. */
const char *placement_schema(ingot_scope *scope, const project *loaded, const node *placed,
                             const char *own);

/* The other schemas that this target may have built the node in, under another `model_schemas`. */
ingot_names placement_former_schemas(ingot_scope *scope, const project *loaded, const node *placed);
