/* Scopes: arenas with an error slot. Code calls these through the wrappers of <ingot/toolkit.h>. */
#pragma once

#include <ingot/toolkit.h>

typedef struct secrets secrets;

/* The first scope. All scopes opened from it share its toolkit and its secrets, and must close
 * before it does. secrets_open_root calls both of these. */
ingot_scope *scope_open_root(const ingot_toolkit *toolkit);
void scope_set_secrets(ingot_scope *root, secrets *known);

ingot_scope *scope_open(ingot_scope *parent);
/* A scope for another thread or another error, which closes with `parent`. */
ingot_scope *scope_open_child(ingot_scope *parent);
void scope_close(ingot_scope *scope);
void scope_on_close(ingot_scope *scope, void (*release)(void *), void *argument);
__attribute__((returns_nonnull)) void *scope_allocate(ingot_scope *scope, size_t size);
__attribute__((returns_nonnull)) void *scope_grow(ingot_scope *scope, const void *items,
                                                  size_t count, size_t item_size, size_t *capacity);
secrets *scope_secrets(ingot_scope *scope);

/* The one place where running out of memory is handled: returns `memory` unless it is NULL. */
__attribute__((returns_nonnull)) void *must_have(void *memory);
