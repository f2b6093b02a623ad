/*
 * The shape of JSON records: a tree with a node for each key, and for the items of each list. Like
 * a seed's column, a node observes every value, and then settles on a type that loses none.
 */
#pragma once

#include "seed/column.h"
#include "seed/sources/json_records.h"

typedef enum json_form {
    FORM_SCALAR, /* read as text; a list or an object as its JSON */
    FORM_JSON,   /* values of several kinds, or declared as JSON */
    FORM_NESTED, /* of a declared list, struct or map type, which the engine fills */
    FORM_LIST,
    FORM_OBJECT,
} json_form;

/* All the numbers in a value, at any depth. */
typedef struct json_numbers {
    int64_t whole_digits;
    int64_t scale;
    bool has_fractions; /* or exponents */
    bool past_bigint;
    bool is_unbounded;    /* NaN or an infinity */
    bool may_change;      /* one might not come back from a double as it is written */
    bool outgrows_double; /* one has digits that its double does not print */
} json_numbers;

typedef struct json_shape json_shape;
struct json_shape {
    const char *key;
    const char *name; /* the key, unless that is empty */
    INGOT_LIST(json_shape *) fields;
    json_shape *element;
    const ingot_column *declared; /* if it has a type */
    seed_column *typing;          /* of a declared scalar */

    json_form form;   /* once settled, or if declared */
    const char *type; /* likewise; NULL for text, and for a declared scalar that is unchecked */

    bool drops_zone; /* once settled: its instants are read as timestamps in UTC */

    ingot_map *by_key; /* in lower case */
    unsigned kinds;    /* a bit for each json_kind */
    unsigned moments;  /* a bit for each moment_kind */
    unsigned misfits;  /* a bit for each of the other types of string that one has ruled out */
    json_numbers numbers;
    bool is_loose;    /* its objects have keys that no struct could have */
    size_t last_seen; /* the object that last had this key */
};

typedef struct json_inference {
    ingot_scope *scope;
    const ingot_columns *declared;
    bool in_utc;
    csv_settings settings;
    json_shape root;
    size_t objects;
    ingot_buffer scratch;
    bool needs_copy; /* once settled: a reader that goes through doubles would change a value */
} json_inference;

json_inference *json_inference_new(ingot_scope *scope, const ingot_columns *declared, bool in_utc);
ingot_status json_inference_observe(json_inference *self, const json_token *record);
ingot_status json_inference_settle(json_inference *self);

/* The field that has this key in any letter case, or NULL. `position` is the likely one. */
json_shape *json_inference_find(json_inference *self, const json_shape *object, const char *key,
                                size_t position);
