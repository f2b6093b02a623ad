/* Binds the project's connections to their adapters, and checks nodes against what those can do. */
#pragma once

#include "compile/compiler.h"

/* False if the target's own connection is unusable, so that nothing can be placed. */
bool catalogs_bind(compiler *self);

/* The catalog of this name, or the target's for NULL. After reporting an error, the target's. */
const catalog *catalogs_find(const compiler *self, const char *name, ingot_place place);

/* Reports what the node needs and its adapters lack, and names that are too long for them. */
void catalogs_check_node(const compiler *self, const draft *made);
/* Reports nodes that would write the same relation. */
void catalogs_check_destinations(const compiler *self);
