/* Binds the project's connections to their adapters, and checks nodes against what those can do. */
#pragma once

#include "compile/compiler.h"

/* False if the target's own connection is unusable, so that nothing can be placed. */
bool endpoints_bind(compiler *self);

/* Returns the endpoint of this name, or the target's for NULL. For a bad name it reports an error
 * and returns the target's. */
const endpoint *endpoints_find(const compiler *self, const char *name, ingot_place place);
/* Puts the node on the endpoint that this key of its header names. */
void endpoints_assign(const compiler *self, draft *made, const char *key);

/* Lets the destination's adapter check its own keys in a valid header. */
void endpoints_check_header(const compiler *self, const draft *made);
/* Adds the models that the adapter's keys name to the node's parents, and fills `named_models`. */
void endpoints_link_named_models(compiler *self, draft *made);

/* Reports what the node needs and its adapters lack, and names that are too long for them. */
void endpoints_check_node(const compiler *self, const draft *made);
/* Reports nodes that would write the same relation. */
void endpoints_check_destinations(const compiler *self);
