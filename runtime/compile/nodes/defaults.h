/* [defaults] and [path_defaults]: the layers under a model's header. */
#pragma once

#include "compile/compiler.h"

/* Finds each folder's defaults, and reports keys that no materialization or adapter takes. */
void defaults_prepare(compiler *self);

/* A model's layers, lowest first. The last is its own header. */
ingot_values defaults_layers(const compiler *self, const definition *model);

/* The entry of the highest layer that has the key, or NULL. */
const ingot_value *defaults_get(const ingot_values *layers, const char *key);

/* Merges all layers into one mapping. A default that is not among `options` is left out. So is such
 * a key of the header itself, unless `complete` says that `options` lists every key that the model
 * takes. */
ingot_value *defaults_merge(const compiler *self, const ingot_values *layers,
                            const option_list *options, bool complete);
