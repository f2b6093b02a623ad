#include "arrow/batch.h"

#include "arrow/owner.h"

enum { USUAL_TEXT_LENGTH = 16 };

static bool has_offsets(const arrow_field *field)
{
    return field->width == 0 && field->family != INGOT_FAMILY_BOOLEAN;
}

static void start_column(ingot_scope *scope, arrow_column *column, const arrow_field *field,
                         size_t rows)
{
    column->field = field;
    column->validity = arrow_new_bytes(scope, rows / 8 + 1);
    if (has_offsets(field)) {
        column->offsets = arrow_new_bytes(scope, (rows + 1) * sizeof(int32_t));
        arrow_put(&column->offsets, &(int32_t){0}, sizeof(int32_t));
    }
    if (field->element != NULL) {
        column->element = INGOT_NEW(scope, arrow_column);
        start_column(scope, column->element, field->element, rows);
    } else {
        const size_t width = has_offsets(field) ? USUAL_TEXT_LENGTH : (size_t)field->width;
        column->values = arrow_new_bytes(scope, rows * width + rows / 8 + 1);
    }
}

arrow_batch arrow_new_batch(ingot_scope *parent, const arrow_fields *fields, size_t rows)
{
    ingot_scope *scope = ingot_open_scope(parent);
    arrow_column *columns = ingot_allocate(scope, fields->count * sizeof *columns);
    for (size_t i = 0; i < fields->count; i++) {
        start_column(scope, &columns[i], fields->items[i], rows);
    }
    return (arrow_batch){scope, columns, fields->count};
}

static void put_bit(arrow_bytes *bits, int64_t index, bool value)
{
    if (index % 8 == 0) {
        *arrow_extend(bits, 1) = 0;
    }
    ((uint8_t *)bits->data)[index / 8] |= (uint8_t)(value << index % 8);
}

static void end_value(arrow_column *column, bool valid)
{
    if (has_offsets(column->field)) {
        const int32_t end = column->element != NULL ? (int32_t)column->element->length
                                                    : (int32_t)column->values.length;
        arrow_put(&column->offsets, &end, sizeof end);
    }
    put_bit(&column->validity, column->length++, valid);
}

void arrow_add_null(arrow_column *column)
{
    if (column->field->width > 0) {
        arrow_extend(&column->values, (size_t)column->field->width);
    } else if (column->field->family == INGOT_FAMILY_BOOLEAN) {
        put_bit(&column->values, column->length, false);
    }
    column->null_count++;
    end_value(column, false);
}

void arrow_add_boolean(arrow_column *column, bool value)
{
    put_bit(&column->values, column->length, value);
    end_value(column, true);
}

void arrow_add_value(arrow_column *column, const void *value, size_t length)
{
    arrow_put(&column->values, value, length);
    end_value(column, true);
}

void arrow_add_list(arrow_column *column)
{
    end_value(column, true);
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release != NULL) {
            array->children[i]->release(array->children[i]);
        }
    }
    array->release = NULL;
    arrow_let_go(array->private_data);
}

static void write_array(arrow_owner *owner, const arrow_column *column,
                        const arrow_column *children, size_t count, struct ArrowArray *array)
{
    const void **buffers = ingot_allocate(owner->scope, 3 * sizeof *buffers);
    int64_t used = 0;

    buffers[used++] = column->null_count > 0 ? column->validity.data : NULL;
    if (column->offsets.data != NULL) {
        buffers[used++] = column->offsets.data;
    }
    if (column->values.data != NULL) {
        buffers[used++] = column->values.data;
    }
    *array = (struct ArrowArray){
        .length = column->length,
        .null_count = column->null_count,
        .n_buffers = used,
        .buffers = buffers,
        .n_children = (int64_t)count,
        .children = ingot_allocate(owner->scope, count * sizeof(struct ArrowArray *)),
        .release = release_array,
        .private_data = arrow_hold(owner),
    };
    for (size_t i = 0; i < count; i++) {
        array->children[i] = INGOT_NEW(owner->scope, struct ArrowArray);
        write_array(owner, &children[i], children[i].element, children[i].element != NULL,
                    array->children[i]);
    }
}

void arrow_finish_batch(arrow_batch *batch, int64_t rows, struct ArrowArray *array)
{
    const arrow_column record = {.length = rows};
    write_array(arrow_new_owner(batch->scope), &record, batch->columns, batch->count, array);
}
