/*
 * Which post-hooks must commit with a publication, because they may hide some of it from readers.
 *
 * Only a statement's words are known. So one that runs code, such as DO, is taken to hide
 * something, unless a lone COMMIT among the hooks comes before it.
 */
#pragma once

#include "compile/compiled.h"

#define HOOK_BEGINS "begin start"
#define HOOK_ENDS "commit end abort rollback"

typedef struct hook_order {
    hook_list all;    /* for when none has run with the publication */
    hook_list within; /* up to the last that may hide something; empty if none may */
    hook_list again;  /* for a further publication of the same build, such as a later batch */
    hook_list after;  /* the rest, behind those of `within` whose effect must be renewed */
    const sql_template *obstacle; /* it keeps `within` from sharing a transaction; usually NULL */
} hook_order;

hook_order hook_order_of(ingot_scope *scope, const node *model);

/* Each hook is one statement: they were split as the project was compiled. */
bool hook_starts_with(ingot_scope *scope, const sql_template *hook, const char *verbs);
