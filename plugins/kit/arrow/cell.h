/* Cells: one value of an Arrow array. `row` counts from the array's own offset. */
#pragma once

#include "arrow/field.h"

enum { ARROW_MICROSECONDS = 1000000 };

/* A stretch of bytes, or of a list's elements. */
typedef struct arrow_span {
    int64_t start;
    int64_t length;
} arrow_span;

typedef struct arrow_interval {
    int32_t months;
    int32_t days;
    int64_t nanoseconds;
} arrow_interval;

static inline bool arrow_bit(const void *bits, int64_t index)
{
    return (((const uint8_t *)bits)[index / 8] >> (index % 8) & 1) != 0;
}

static inline bool arrow_is_null(const struct ArrowArray *array, int64_t row)
{
    return array->n_buffers == 0 || (array->null_count != 0 && array->buffers[0] != NULL &&
                                     !arrow_bit(array->buffers[0], array->offset + row));
}

/* The value's `width` bytes. Buffers are taken to be aligned for values of up to 8 bytes, as the
 * specification recommends and allows a consumer to require. */
static inline const char *arrow_fixed(const arrow_field *field, const struct ArrowArray *array,
                                      int64_t row)
{
    return (const char *)array->buffers[1] + (array->offset + row) * field->width;
}

static inline bool arrow_boolean(const arrow_field *field, const struct ArrowArray *array,
                                 int64_t row)
{
    return field->width == 0 ? arrow_bit(array->buffers[1], array->offset + row)
                             : *arrow_fixed(field, array, row) != 0;
}

/* Any value of up to 8 bytes: also a date, a time, or the bits of a float. */
static inline int64_t arrow_integer(const arrow_field *field, const struct ArrowArray *array,
                                    int64_t row)
{
    const void *value = arrow_fixed(field, array, row);
    switch (field->width) {
    case 1:
        return field->is_unsigned ? *(const uint8_t *)value : (int64_t) * (const int8_t *)value;
    case 2:
        return field->is_unsigned ? *(const uint16_t *)value : (int64_t) * (const int16_t *)value;
    case 4:
        return field->is_unsigned ? *(const uint32_t *)value : (int64_t) * (const int32_t *)value;
    default:
        return *(const int64_t *)value;
    }
}

/* Where a list's elements lie in its child, or where text lies in its bytes. */
static inline arrow_span arrow_extent(const arrow_field *field, const struct ArrowArray *array,
                                      int64_t row)
{
    const int64_t index = array->offset + row;
    if (field->width > 0) {
        return (arrow_span){index * field->width, field->width};
    }
    if (field->large_offsets) {
        const int64_t *offsets = array->buffers[1];
        return (arrow_span){offsets[index], offsets[index + 1] - offsets[index]};
    }
    const int32_t *offsets = array->buffers[1];
    return (arrow_span){offsets[index], offsets[index + 1] - offsets[index]};
}

/* Text or bytes, not terminated. */
static inline const char *arrow_bytes_of(const arrow_field *field, const struct ArrowArray *array,
                                         int64_t row, size_t *length)
{
    const arrow_span span = arrow_extent(field, array, row);
    *length = (size_t)span.length;
    return span.length == 0 ? ""
                            : (const char *)array->buffers[field->width > 0 ? 1 : 2] + span.start;
}

static inline arrow_interval arrow_interval_of(const arrow_field *field,
                                               const struct ArrowArray *array, int64_t row)
{
    arrow_interval interval;
    memcpy(&interval, arrow_fixed(field, array, row), sizeof interval);
    return interval;
}

/* 1 or -1 for an infinite date or timestamp; otherwise 0. */
static inline int arrow_infinity(const arrow_field *field, int64_t value)
{
    const int64_t greatest = field->width == 4 ? INT32_MAX : INT64_MAX;
    return (value == greatest) - (value == -greatest);
}

/* Appends a value that is not NULL, in the text form that connection.h gives for results. An
 * instant is written in UTC. */
void arrow_append_text(ingot_buffer *buffer, const arrow_field *field,
                       const struct ArrowArray *array, int64_t row);
