/* Audits: the built-in ones, generic ones from audits/generic, and singular ones. */
#pragma once

#include "compile/compiler.h"
#include "graph/graph.h"

/* Checks the headers of the audits' own files, and indexes the generic ones. */
void audits_prepare(compiler *self);
/* Reads the audits in the node's header. Every node's relation must be named by now. */
void audits_read(compiler *self, draft *made);
/* Expands the generic audits that no node uses, only to find their mistakes. Call it after
 * audits_read. */
void audits_check_unused(compiler *self);
/* Attaches each singular audit to one of the models that it reads: the last in `order`. */
void audits_attach_singular(compiler *self, const graph_order *order);
