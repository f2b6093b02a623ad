#include "adbc/rows.h"

#include "arrow/cell.h"

ingot_status adbc_read_fields(ingot_scope *scope, adbc_result *result, arrow_fields *fields)
{
    struct ArrowSchema schema = {0};

    *fields = (arrow_fields){0};
    if (result->stream.release != NULL) {
        INGOT_TRY(adbc_schema(scope, result, &schema));
        *fields = arrow_read_schema(scope, &schema);
        schema.release(&schema);
    }
    return INGOT_OK;
}

static const char *keep_cell(const ingot_buffer *text)
{
    if (memchr(text->text, 0, text->length) == NULL) {
        return ingot_copy_bytes(text->scope, text->text, text->length);
    }
    ingot_buffer cell = ingot_new_buffer(text->scope);
    for (const char *at = text->text; at <= text->text + text->length; at += strlen(at) + 1) {
        ingot_append(&cell, at > text->text ? INGOT_NUL : "");
        ingot_append(&cell, at);
    }
    return cell.text;
}

static void keep_batch(ingot_buffer *text, const arrow_fields *fields,
                       const struct ArrowArray *batch, ingot_names *cells)
{
    for (int64_t row = batch->offset; row < batch->offset + batch->length; row++) {
        for (size_t i = 0; i < fields->count; i++) {
            const char *cell = NULL;
            if (!arrow_is_null(batch->children[i], row)) {
                text->length = 0;
                arrow_append_text(text, fields->items[i], batch->children[i], row);
                cell = keep_cell(text);
            }
            INGOT_PUSH(text->scope, *cells, cell);
        }
    }
}

static ingot_columns columns_of(ingot_scope *scope, const arrow_fields *fields)
{
    ingot_columns columns = {0};
    for (size_t i = 0; i < fields->count; i++) {
        const arrow_field *field = fields->items[i];
        const int32_t element = field->element != NULL ? arrow_innermost(field)->family : 0;
        INGOT_PUSH(scope, columns,
                   INGOT_MAKE(scope, ingot_column, .name = field->name, .family = field->family,
                              .element_family = element));
    }
    return columns;
}

ingot_status adbc_read_rows(ingot_scope *scope, adbc_result *result, const arrow_fields *fields,
                            ingot_rows *rows)
{
    ingot_buffer text = ingot_new_buffer(scope);
    ingot_names cells = {0};
    struct ArrowArray batch;
    int64_t count = 0;

    for (size_t i = 0; rows != NULL && i < fields->count; i++) {
        if (arrow_innermost(fields->items[i])->family == INGOT_FAMILY_OTHER) {
            return ingot_fail(scope, "database_error", "cast returned column \"%s\" to text",
                              fields->items[i]->name);
        }
    }
    INGOT_TRY(adbc_next(scope, result, &batch));
    while (batch.release != NULL) {
        if (rows != NULL) {
            keep_batch(&text, fields, &batch, &cells);
        }
        count += batch.length;
        batch.release(&batch);
        INGOT_TRY(adbc_next(scope, result, &batch));
    }
    if (rows != NULL) {
        rows->columns = columns_of(scope, fields);
        rows->cells = cells.items;
        rows->count = (size_t)count;
        rows->affected = count;
    }
    return INGOT_OK;
}
