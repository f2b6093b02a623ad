/* Builds one record batch, value by value. Lists and text have 32-bit offsets. */
#pragma once

#include "arrow/bytes.h"
#include "arrow/field.h"

typedef struct arrow_column {
    const arrow_field *field;
    int64_t length;
    int64_t null_count;
    arrow_bytes validity;
    arrow_bytes offsets;
    arrow_bytes values;
    struct arrow_column *element;
} arrow_column;

typedef struct arrow_batch {
    ingot_scope *scope; /* its own: close it to abandon the batch */
    arrow_column *columns;
    size_t count;
} arrow_batch;

/* `rows` is how many to make room for. */
arrow_batch arrow_new_batch(ingot_scope *parent, const arrow_fields *fields, size_t rows);

/* Hands the batch, scope and all, to `array`. */
void arrow_finish_batch(arrow_batch *batch, int64_t rows, struct ArrowArray *array);

void arrow_add_null(arrow_column *column);
void arrow_add_boolean(arrow_column *column, bool value);

/* Text or bytes, or exactly the field's `width` in the machine's byte order. */
void arrow_add_value(arrow_column *column, const void *value, size_t length);

/* A list of what was added to `column->element` since the last one. */
void arrow_add_list(arrow_column *column);
