/* Audits: the built-in ones, generic ones from audits/generic, and singular ones. */
#pragma once

#include "compile/compiler.h"
#include "graph/graph.h"

/* Checks the headers of the audits' own files, and indexes the generic ones. */
void audits_prepare(compiler *self);
/* Once every node is placed: the audits in the node's header. */
void audits_read(compiler *self, draft *made);
/* After every node's: expands the generic audits that none uses, only to find their mistakes. */
void audits_check_unused(compiler *self);
/* Gives each singular audit to the model that comes last in `order` of those that it reads. */
void audits_attach_singular(compiler *self, const graph_order *order);
