/* Turns what the nodes mention into the graph, and puts them in order. */
#pragma once

#include "compile/compiler.h"

/* Attaches singular audits, defers those audits that would close a cycle, and fills `parents`,
 * `children` and `index`. False if the nodes themselves form a cycle. */
bool order_nodes(compiler *self);
