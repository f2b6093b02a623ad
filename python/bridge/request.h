/*
 * What the Python package may ask of a ctx. A request is a name and a mapping of arguments, so its
 * handler knows nothing of Python, and runs without the GIL.
 */
#pragma once

#include <ingot/plugin.h>

typedef struct staged_relations {
    ingot_map *by_name; /* from the SQL name of each that is still there */
    bool edited;        /* rows have been written since, so their counts may be wrong */
    bool promoted;      /* one has become the destination, and no rollback has followed */
} staged_relations;

typedef struct request {
    ingot_ctx *ctx;
    staged_relations *staged;
    const ingot_value *arguments;

    /* The answer: one of these, or neither for None. */
    const ingot_value *value;
    const ingot_rows *rows;
} request;

typedef struct request_handler {
    const char *name;
    ingot_status (*handle)(request *call);
    /* It runs in the model's own scope, and leaves queued statements queued. The memory of any
     * other request is freed at once. */
    bool lasting;
} request_handler;

/* Each table ends with a NULL name. */
extern const request_handler model_handlers[];
extern const request_handler relation_handlers[];

ingot_status request_execute(request *call);

/* The argument `key` as a relation, inspected anew; it may be absent. */
ingot_status request_inspect(const request *call, const char *key, const ingot_relation **relation);
/* The argument `key` as the host staged it, or else inspected; it must exist. */
ingot_status request_relation(const request *call, const char *key,
                              const ingot_relation **relation);

/* A sequence of mappings with `name`, `type` and `nullable`. */
ingot_value *columns_to_value(ingot_scope *scope, const ingot_columns *columns);
/* A mapping with `schema`, `name`, `sql`, `kind` and `columns`; NULL if there is no relation. */
ingot_value *relation_to_value(ingot_scope *scope, const ingot_relation *relation);
