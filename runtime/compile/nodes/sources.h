/* What is particular to sources and seeds. */
#pragma once

#include "compile/compiler.h"

void sources_declare(compiler *self, draft *made);
/* Makes the query of a source that has an expression or files. Every node's relation must be named
 * by now. */
void sources_link(compiler *self, draft *made);
/* For a selected source: loads the loader that fills it, if it is managed. */
void sources_load(compiler *self, draft *made);

void seeds_declare(compiler *self, draft *made);
