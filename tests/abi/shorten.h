/*
 * Copies of the host's structs as a plugin of ABI 1.0 would have made them. Under AddressSanitizer
 * each allocation of a scope is a block of its own, so any access past such a copy is reported.
 */
#pragma once

#include <ingot/plugin.h>

static inline void *shorten_struct(ingot_scope *scope, const void *original, size_t size)
{
    size_t *copy = memcpy(ingot_allocate(scope, size), original, size);
    *copy = size;
    return copy;
}

#define SHORTEN(scope, original)                                                                   \
    ((__typeof__(original))shorten_struct(scope, original, sizeof *(original)))

/* The list gets new storage, since its old one may be shared. */
#define SHORTEN_ITEMS(scope, list)                                                                 \
    do {                                                                                           \
        const __typeof__(list) originals = (list);                                                 \
        (list) = (__typeof__(list)){0};                                                            \
        for (size_t item = 0; item < originals.count; item++) {                                    \
            INGOT_PUSH(scope, list, SHORTEN(scope, originals.items[item]));                        \
        }                                                                                          \
    } while (0)

static inline ingot_relation *short_relation(ingot_scope *scope, const ingot_relation *original)
{
    if (original == NULL) {
        return NULL;
    }
    ingot_relation *copy = shorten_struct(scope, original, sizeof *copy);
    SHORTEN_ITEMS(scope, copy->columns);
    SHORTEN_ITEMS(scope, copy->grants);
    return copy;
}
