/* What is particular to sources and seeds. */
#pragma once

#include "compile/compiler.h"

void sources_declare(compiler *self, draft *made);
/* Once every node is placed: gives a source with an expression or files its query. */
void sources_link(compiler *self, draft *made);
/* For a selected source: loads the loader that fills it, if it is managed. */
void sources_load(compiler *self, draft *made);

void seeds_declare(compiler *self, draft *made);
