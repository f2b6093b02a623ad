/* Scopes: arenas with an error slot. Code calls these through the wrappers of <ingot/toolkit.h>. */
#pragma once

#include <ingot/toolkit.h>

typedef struct secrets secrets;

/* Opens the first scope. All scopes opened from it share its toolkit and its secrets, and must
 * close before it does. Most code should call secrets_open_root instead. */
ingot_scope *scope_open_root(const ingot_toolkit *toolkit);
void scope_set_secrets(ingot_scope *root, secrets *known);

ingot_scope *scope_open(ingot_scope *parent);
/* Opens a scope that closes with `parent`. Use one for another thread, or to hold another error. */
ingot_scope *scope_open_child(ingot_scope *parent);
void scope_close(ingot_scope *scope);
void scope_on_close(ingot_scope *scope, void (*release)(void *), void *argument);
__attribute__((returns_nonnull)) void *scope_allocate(ingot_scope *scope, size_t size);
__attribute__((returns_nonnull)) void *scope_grow(ingot_scope *scope, const void *items,
                                                  size_t count, size_t item_size, size_t *capacity);
secrets *scope_secrets(ingot_scope *scope);

/* The one place where running out of memory is handled: returns `memory` unless it is NULL. */
__attribute__((returns_nonnull)) void *must_have(void *memory);
