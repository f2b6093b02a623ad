/* toml++ behind a C interface. Only toml.c uses it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum toml_kind {
    TOML_KIND_TABLE,
    TOML_KIND_ARRAY,
    TOML_KIND_STRING,
    TOML_KIND_INTEGER,
    TOML_KIND_FLOAT,
    TOML_KIND_BOOLEAN,
    TOML_KIND_MOMENT, /* a date, a time or both */
} toml_kind;

typedef struct toml_position {
    uint32_t line;
    uint32_t column;
} toml_position;

/* Its pointers last for the call that it is passed to. */
typedef struct toml_item {
    toml_kind kind;
    const char *key; /* NULL in an array, and for the document */
    size_t key_length;
    toml_position key_start;
    toml_position start;
    toml_position end;
    const char *text; /* of a string */
    size_t length;
    int64_t integer; /* of a boolean too */
    double real;
} toml_item;

typedef struct toml_visitor {
    /* Called in the order of the file. Returns the `parent` for the item's own items, or NULL to
     * end the walk. */
    void *(*visit)(void *argument, void *parent, int depth, const toml_item *item);
    void (*refuse)(void *argument, toml_position position, const char *problem, size_t length);
    void *argument;
} toml_visitor;

/* False if the text was refused or the walk was ended. */
bool toml_walk(const char *text, const toml_visitor *visitor);

#ifdef __cplusplus
}
#endif
