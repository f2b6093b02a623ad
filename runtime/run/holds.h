/*
 * A singular audit runs with the last of the models that it names, when the others have been
 * published. What reads those others therefore waits for it, unless the audit needs that first.
 */
#pragma once

#include "compile/compiled.h"

typedef struct hold {
    const audit *audit;
    const node *held; /* its descendants wait through it */
} hold;

typedef INGOT_LIST(hold) hold_list;

/* By node index, what waits for the audits of each node that has work. With the graph's own edges,
 * these close no cycle. */
const hold_list *holds_find(ingot_scope *scope, const node_list *nodes, const bool *has_work);
