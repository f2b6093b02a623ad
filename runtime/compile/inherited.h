/* What a node's SQL takes on from the nodes that it reads: connections, secrets and length. */
#pragma once

#include "compile/compiler.h"

/* Call it for parents first: a source's expression is written into all SQL that reads it. */
void inherited_check(const compiler *self, draft *made);
