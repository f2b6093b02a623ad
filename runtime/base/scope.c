#include "base/scope.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Under AddressSanitizer each allocation is a block of its own, so that overruns are seen. */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define SEPARATE_BLOCKS 1
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(SEPARATE_BLOCKS)
enum { LARGEST_SHARED = 0 };
#else
enum { LARGEST_SHARED = 16 * 1024 };
#endif

enum { FIRST_BLOCK = 2 * 1024, LARGEST_BLOCK = 128 * 1024 };

typedef struct block {
    struct block *next;
    alignas(max_align_t) char bytes[];
} block;

typedef struct cleanup {
    struct cleanup *next;
    void (*release)(void *);
    void *argument;
} cleanup;

typedef struct arena {
    ingot_scope public;
    secrets *secrets; /* the root's */
    block *blocks;
    cleanup *cleanups;
    char *free_bytes; /* zeroed */
    size_t free_length;
    size_t next_block;
} arena;

void *must_have(void *memory)
{
    if (memory == NULL) {
        /* Open transactions roll back when the process ends. */
        fputs("error: out of memory\n", stderr);
        _exit(1);
    }
    return memory;
}

static arena *new_arena(const ingot_toolkit *toolkit)
{
    arena *self = must_have(calloc(1, sizeof *self));
    self->public = (ingot_scope){.size = sizeof self->public, .toolkit = toolkit};
    self->next_block = FIRST_BLOCK;
    return self;
}

ingot_scope *scope_open_root(const ingot_toolkit *toolkit)
{
    return &new_arena(toolkit)->public;
}

void scope_set_secrets(ingot_scope *root, secrets *known)
{
    ((arena *)root)->secrets = known;
}

ingot_scope *scope_open(ingot_scope *parent)
{
    arena *self = new_arena(parent->toolkit);
    self->public.dialect = parent->dialect;
    self->secrets = scope_secrets(parent);
    return &self->public;
}

static void close_child(void *child)
{
    scope_close(child);
}

ingot_scope *scope_open_child(ingot_scope *parent)
{
    ingot_scope *child = scope_open(parent);
    scope_on_close(parent, close_child, child);
    return child;
}

secrets *scope_secrets(ingot_scope *scope)
{
    return ((arena *)scope)->secrets;
}

void scope_close(ingot_scope *scope)
{
    arena *self = (arena *)scope;
    while (self->cleanups != NULL) {
        const cleanup *newest = self->cleanups;
        self->cleanups = newest->next;
        newest->release(newest->argument);
    }
    while (self->blocks != NULL) {
        block *next = self->blocks->next;
        free(self->blocks);
        self->blocks = next;
    }
    free(self);
}

void scope_on_close(ingot_scope *scope, void (*release)(void *), void *argument)
{
    arena *self = (arena *)scope;
    cleanup *entry = scope_allocate(scope, sizeof *entry);
    *entry = (cleanup){self->cleanups, release, argument};
    self->cleanups = entry;
}

static char *add_block(arena *self, size_t size)
{
    block *fresh = must_have(size > SIZE_MAX / 2 ? NULL : calloc(1, sizeof *fresh + size));
    fresh->next = self->blocks;
    self->blocks = fresh;
    return fresh->bytes;
}

void *scope_allocate(ingot_scope *scope, size_t size)
{
    arena *self = (arena *)scope;
    if (size >= LARGEST_SHARED + 1 || size == 0) {
        return add_block(self, size);
    }
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size > self->free_length) {
        self->free_length = size > self->next_block ? size : self->next_block;
        self->free_bytes = add_block(self, self->free_length);
        self->next_block *= self->next_block < LARGEST_BLOCK ? 2 : 1;
    }
    void *memory = self->free_bytes;
    self->free_bytes += size;
    self->free_length -= size;
    return memory;
}

void *scope_grow(ingot_scope *scope, const void *items, size_t count, size_t item_size,
                 size_t *capacity)
{
    *capacity = count < 2 ? 4 : count * 2;
    void *grown = scope_allocate(scope, *capacity * item_size);
    return count == 0 ? grown : memcpy(grown, items, count * item_size);
}
