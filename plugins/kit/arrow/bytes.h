/* Growing binary data, appended inline because a transfer does so for every value. */
#pragma once

#include <ingot/toolkit.h>

/* `data` is aligned for any type, and moves as it grows. */
typedef struct arrow_bytes {
    ingot_scope *scope;
    char *data;
    size_t length;
    size_t capacity;
} arrow_bytes;

static inline arrow_bytes arrow_new_bytes(ingot_scope *scope, size_t capacity)
{
    return (arrow_bytes){scope, ingot_allocate(scope, capacity), 0, capacity};
}

/* Adds `length` bytes for the caller to fill. */
static inline char *arrow_extend(arrow_bytes *bytes, size_t length)
{
    if (length > bytes->capacity - bytes->length) {
        bytes->capacity = 2 * bytes->capacity + length;
        bytes->data =
            memcpy(ingot_allocate(bytes->scope, bytes->capacity), bytes->data, bytes->length);
    }
    bytes->length += length;
    return bytes->data + bytes->length - length;
}

static inline void arrow_put(arrow_bytes *bytes, const void *data, size_t length)
{
    memcpy(arrow_extend(bytes, length), data, length);
}
