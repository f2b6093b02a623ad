/*
 * A scope that a tree of Arrow structs shares. A consumer may move a child out and release its
 * parent first, on any thread, so the scope closes with the last of them.
 */
#pragma once

#include <ingot/toolkit.h>
#include <stdatomic.h>

typedef struct arrow_owner {
    ingot_scope *scope;
    atomic_size_t holders;
} arrow_owner;

static inline arrow_owner *arrow_new_owner(ingot_scope *scope)
{
    arrow_owner *owner = INGOT_NEW(scope, arrow_owner);
    owner->scope = scope;
    return owner;
}

static inline arrow_owner *arrow_hold(arrow_owner *owner)
{
    owner->holders++;
    return owner;
}

static inline void arrow_let_go(arrow_owner *owner)
{
    if (--owner->holders == 0) {
        ingot_close_scope(owner->scope);
    }
}
