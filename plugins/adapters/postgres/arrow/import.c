/*
 * An Arrow stream into a working table.
 *
 * Typed values go in COPY's binary format. A stream that is all text, as a seed is, goes in the
 * text format, so that the server parses it into the declared types in the same pass. Only a typed
 * stream with other declared types is written twice: it lands as it is, and is staged from there.
 */
#include "arrow/transfer.h"

#include "arrow/binary.h"
#include "arrow/stream.h"
#include "change/stage.h"
#include "citus/limits.h"
#include "wire/copy.h"

typedef struct importer {
    ingot_connection *connection;
    ingot_staging *staging;
    postgres_encoder encoder;
    ingot_columns columns; /* of the table that COPY fills */
    bool as_text;
    bool needs_conversion;
    const char *sql;
    int64_t rows;
} importer;

/* The text format */

static void put_escaped(arrow_bytes *output, const char *text, size_t length)
{
    static const char escapes[UINT8_MAX + 1] = {
        ['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    char *next = arrow_extend(output, 2 * length);

    for (size_t i = 0; i < length; i++) {
        const char escape = escapes[(uint8_t)text[i]];
        if (escape == '\0') {
            *next++ = text[i];
        } else {
            *next++ = '\\';
            *next++ = escape;
        }
    }
    output->length = (size_t)(next - output->data);
}

static void put_text_row(postgres_encoder *encoder, const struct ArrowArray *batch, int64_t row)
{
    for (size_t i = 0; i < encoder->fields.count; i++) {
        if (arrow_is_null(batch->children[i], batch->offset + row)) {
            arrow_put(&encoder->output, "\\N", 2);
        } else {
            size_t length = 0;
            const char *text = arrow_bytes_of(encoder->fields.items[i], batch->children[i],
                                              batch->offset + row, &length);
            put_escaped(&encoder->output, text, length);
        }
        arrow_put(&encoder->output, i + 1 < encoder->fields.count ? "\t" : "\n", 1);
    }
}

/* Sending */

static ingot_status send_output(importer *self)
{
    arrow_bytes *output = &self->encoder.output;

    INGOT_TRY(postgres_send_copy(self->connection, self->sql, output->data, output->length));
    output->length = 0;
    return INGOT_OK;
}

static ingot_status send_batch(importer *self, const struct ArrowArray *batch)
{
    for (int64_t row = 0; row < batch->length; row++) {
        if (self->as_text) {
            put_text_row(&self->encoder, batch, row);
        } else {
            INGOT_TRY(postgres_encode_row(&self->encoder, batch, row));
        }
        if (self->encoder.output.length >= POSTGRES_COPY_MESSAGE_BYTES) {
            INGOT_TRY(send_output(self));
        }
    }
    self->rows += batch->length;
    return INGOT_OK;
}

static ingot_status send_stream(importer *self)
{
    struct ArrowArray batch;

    if (!self->as_text) {
        postgres_encode_header(&self->encoder);
    }
    INGOT_TRY(arrow_next_batch(self->connection, self->staging->stream, &batch));
    while (batch.release != NULL) {
        const ingot_status status = send_batch(self, &batch);
        batch.release(&batch);
        INGOT_TRY(status);
        INGOT_TRY(arrow_next_batch(self->connection, self->staging->stream, &batch));
    }
    if (!self->as_text) {
        postgres_encode_trailer(&self->encoder);
    }
    return send_output(self);
}

/* Frozen rows are visible to a snapshot older than this transaction, and need no later vacuum. */
static ingot_status copy_into(importer *self, const char *table)
{
    ingot_connection *connection = self->connection;

    self->sql = ingot_sql(connection->scope, "COPY %s FROM STDIN (FORMAT %s%s)", table,
                          self->as_text ? "text" : "binary",
                          citus_allows_copy_freeze(self->connection) ? ", FREEZE" : "");
    INGOT_TRY(postgres_start_copy(connection, self->sql));
    return postgres_end_copy(connection, self->sql, send_stream(self));
}

/* Planning */

static void plan_columns(importer *self)
{
    ingot_scope *scope = self->connection->scope;
    const arrow_fields *fields = &self->encoder.fields;

    self->as_text = true;
    for (size_t i = 0; i < fields->count; i++) {
        self->as_text &= fields->items[i]->family == INGOT_FAMILY_TEXT;
    }
    for (size_t i = 0; i < fields->count; i++) {
        const postgres_storage storage = postgres_choose_storage(scope, fields->items[i]);
        const char *declared = arrow_declared_type(self->staging, i);
        const char *type = self->as_text && declared != NULL ? declared : storage.type;

        self->needs_conversion |= declared != NULL && strcasecmp(declared, type) != 0;
        INGOT_PUSH(scope, self->encoder.types, storage.innermost);
        INGOT_PUSH(scope, self->columns,
                   INGOT_MAKE(scope, ingot_column, .name = fields->items[i]->name, .type = type));
    }
}

static ingot_status land_and_stage(importer *self)
{
    ingot_connection *connection = self->connection;
    ingot_scope *scope = connection->scope;
    const char *landing = "pg_temp.ingot_landing";
    ingot_buffer definitions = ingot_new_buffer(scope);
    const ingot_rows *result = NULL;

    for (size_t i = 0; i < self->columns.count; i++) {
        ingot_separate(&definitions, ", ");
        ingot_append_sql(&definitions, "%I %s", self->columns.items[i]->name,
                         self->columns.items[i]->type);
    }
    ingot_queue(connection, ingot_sql(scope, "CREATE TABLE %s (%s)", landing, definitions.text));
    INGOT_TRY(copy_into(self, landing));

    self->staging->query = ingot_sql(scope, "SELECT * FROM %s", landing);
    INGOT_TRY(postgres_stage(connection, self->staging, &result));
    return ingot_execute(connection, ingot_sql(scope, "DROP TABLE %s", landing));
}

static ingot_status import(importer *self)
{
    ingot_connection *connection = self->connection;
    ingot_staging *staging = self->staging;

    INGOT_TRY(arrow_open_stream(connection->scope, staging, &self->encoder.fields));
    plan_columns(self);
    if (self->needs_conversion) {
        INGOT_TRY(land_and_stage(self));
    } else {
        INGOT_TRY(postgres_create_working_table(connection, staging, &self->columns));
        INGOT_TRY(copy_into(self, staging->relation->sql));
        postgres_finish_working_table(connection, staging);
    }
    staging->relation->kind = INGOT_TABLE;
    staging->relation->rows = self->rows;
    return INGOT_OK;
}

ingot_status postgres_import_rows(ingot_connection *connection, ingot_staging *staging)
{
    importer self = {
        .connection = connection,
        .staging = staging,
        .encoder = {.output = arrow_new_bytes(connection->scope, 2 * POSTGRES_COPY_MESSAGE_BYTES),
                    .digits = ingot_new_buffer(connection->scope)},
    };
    const ingot_status status = import(&self);
    arrow_release_stream(staging->stream);
    return status;
}
