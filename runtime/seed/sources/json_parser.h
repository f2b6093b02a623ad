/* RapidJSON behind a C interface. It is chosen because it streams, and gives a number as the file
 * writes it. Only json_records.c calls it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum json_kind {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_LIST,
    JSON_OBJECT,
    JSON_KEY,
    JSON_END, /* of a list or an object */
} json_kind;

typedef struct json_position {
    int64_t line;
    size_t offset;
} json_position;

typedef struct json_visitor {
    /* The next piece of the text, or NULL at its end. */
    const char *(*read)(void *argument, size_t *length);
    /* `text` lasts for the call. Returns false to end the walk. */
    bool (*visit)(void *argument, json_kind kind, const char *text, size_t length);
    void *argument;
    json_position *position; /* follows the reading */
} json_visitor;

/* Walks any number of values. Returns what is wrong with the text, or NULL. */
const char *json_walk(const json_visitor *visitor);

#ifdef __cplusplus
}
#endif
