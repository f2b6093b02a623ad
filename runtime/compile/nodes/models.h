/* What is particular to models: their merged header, their materialization and their hooks. */
#pragma once

#include "compile/compiler.h"

/* Merges and checks the header, and names the relation as far as the header tells. */
void models_declare(compiler *self, draft *made, const ingot_values *layers);
/* Expands the query, and lets the materialization check the model and move its destination. */
void models_expand(compiler *self, draft *made);
/* Expands the hooks and the expectations. Every node's relation must be named by now. */
void models_link(compiler *self, draft *made);
/* For a selected model: loads its materialization if that is Python, and lets it check the model.
 */
void models_load(compiler *self, draft *made);
