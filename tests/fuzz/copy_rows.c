/* Rows in COPY's binary format, as a server might send them, into Arrow and out again. */
#include "arrow/binary.h"
#include "plugin/toolkit.h"

enum { COLUMNS = 3 };

static arrow_field *choose_field(ingot_scope *scope, uint8_t choice)
{
    static const char *const formats[] = {"b",    "s",   "i",      "l",     "f",
                                          "g",    "u",   "z",      "tdD",   "ttu",
                                          "tsu:", "tin", "d:38,9", "d:4,0", "w:16"};
    arrow_field *field = arrow_new_field(scope, "value", formats[choice % INGOT_COUNT(formats)]);
    if (choice < 128) {
        return field;
    }
    arrow_field *list = arrow_new_field(scope, "list", "+l");
    list->element = field;
    return list;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < COLUMNS) {
        return 0;
    }
    ingot_scope *scope = toolkit_open_root();
    postgres_reader row = {(const char *)data + COLUMNS, size - COLUMNS, false};
    postgres_encoder encoder = {.output = arrow_new_bytes(scope, 0),
                                .digits = ingot_new_buffer(scope)};

    for (size_t i = 0; i < COLUMNS; i++) {
        INGOT_PUSH(scope, encoder.fields, choose_field(scope, data[i]));
        INGOT_PUSH(scope, encoder.types,
                   postgres_choose_storage(scope, encoder.fields.items[i]).innermost);
    }
    postgres_note_dimensions(scope, &(postgres_reader){row.next, row.left, false}, &encoder.fields);
    arrow_batch batch = arrow_new_batch(scope, &encoder.fields, 1);
    if (postgres_decode_row(scope, &row, &batch) == INGOT_OK) {
        struct ArrowArray array;
        arrow_finish_batch(&batch, 1, &array);
        postgres_encode_row(&encoder, &array, 0);
        array.release(&array);
    } else {
        ingot_close_scope(batch.scope);
    }
    ingot_close_scope(scope);
    return 0;
}
