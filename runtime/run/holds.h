/*
 * A singular audit runs with the last of the models that it names, after the others have been
 * published. Nodes that read those others therefore wait for the audit, unless the audit needs them
 * to run first.
 */
#pragma once

#include "compile/compiled.h"

typedef struct hold {
    const audit *audit;
    const node *held; /* its descendants wait through it */
} hold;

typedef INGOT_LIST(hold) hold_list;

/* Returns, by node index, the nodes that wait for the audits of each node that has work. These
 * waits never make a cycle with the graph's own edges. */
const hold_list *holds_find(ingot_scope *scope, const node_list *nodes, const bool *has_work);
