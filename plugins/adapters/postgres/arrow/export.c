/* A query's rows as an Arrow stream. */
#include "arrow/transfer.h"

#include "arrow/binary.h"
#include "arrow/receiver.h"
#include "arrow/stream.h"
#include "inspect/inspect.h"
#include "wire/builtin_types.h"
#include "wire/copy.h"
#include "wire/formats.h"
#include "wire/query.h"

#include <stdlib.h>

typedef struct exporter {
    ingot_connection *connection;
    ingot_scope *scope;
    const char *sql;
    arrow_fields fields;
    postgres_receiver *receiver; /* NULL unless the COPY is under way */
    postgres_chunk *chunk;       /* received, and not yet handed on */
    bool owns_transaction;
    bool switches_formats;
    ingot_status status;
    const char *message;
} exporter;

/* Types */

static const char *decimal_format(ingot_scope *scope, const char *type)
{
    const char *bracket = strchr(type, '(');
    if (bracket == NULL) {
        return NULL;
    }
    const char *format = ingot_format(scope, "d:%.*s", (int)strcspn(bracket + 1, ")"), bracket + 1);
    return arrow_new_field(scope, "", format)->family == INGOT_FAMILY_DECIMAL ? format : NULL;
}

/* The Arrow format that the type's binary form is read into; NULL if the server must send text. */
static const char *binary_format(ingot_scope *scope, const ingot_column *column, Oid scalar)
{
    static const char *const by_family[] = {
        [INGOT_FAMILY_BOOLEAN] = "b",    [INGOT_FAMILY_TEXT] = "u",
        [INGOT_FAMILY_BYTES] = "z",      [INGOT_FAMILY_DATE] = "tdD",
        [INGOT_FAMILY_TIME] = "ttu",     [INGOT_FAMILY_TIMESTAMP] = "tsu:",
        [INGOT_FAMILY_INTERVAL] = "tin", [INGOT_FAMILY_TIMESTAMP_TZ] = "tsu:UTC",
        [INGOT_FAMILY_UUID] = "w:16",    [INGOT_FAMILY_JSON] = NULL,
    };
    const int32_t family = ingot_scalar_family(column);
    switch (family) {
    case INGOT_FAMILY_INTEGER:
        return scalar == POSTGRES_INT2 ? "s" : scalar == POSTGRES_INT8 ? "l" : "i";
    case INGOT_FAMILY_FLOAT:
        return scalar == POSTGRES_FLOAT4 ? "f" : "g";
    case INGOT_FAMILY_DECIMAL:
        return decimal_format(scope, ingot_base_type(column));
    default:
        return by_family[family];
    }
}

/* Adds the column's field, and returns what to select for it. */
static const char *plan_column(exporter *self, const ingot_column *column, const char *alias)
{
    ingot_scope *scope = self->scope;
    const bool list = column->family == INGOT_FAMILY_LIST;
    const int32_t family = ingot_scalar_family(column);
    const Oid base = ((const postgres_result_column *)column)->base;
    const Oid scalar = list ? postgres_element_type(base) : base;

    /* "char" is one byte, which need not be text. */
    if (family == INGOT_FAMILY_OTHER || scalar == POSTGRES_CHAR) {
        arrow_warn_of_text(self->connection, column);
        INGOT_PUSH(scope, self->fields, arrow_new_field(scope, column->name, "u"));
        return ingot_sql(scope, "CAST(%I AS text)", alias);
    }
    const char *format = binary_format(scope, column, scalar);
    arrow_field *field = arrow_new_field(scope, column->name, format != NULL ? format : "u");
    field->family = family;
    if (list) {
        arrow_field *element = field;
        element->name = "item";
        field = arrow_new_field(scope, column->name, "+l");
        field->element = element;
    }
    field->postgres_type = ingot_copy(scope, ingot_base_type(column));
    INGOT_PUSH(scope, self->fields, field);
    return format != NULL ? ingot_sql(scope, "%I", alias)
                          : ingot_sql(scope, "CAST(%I AS text%s)", alias, list ? "[]" : "");
}

static ingot_status plan_copy(exporter *self, const char *query)
{
    ingot_scope *scope = self->scope;
    ingot_columns columns = {0};
    ingot_names aliases = {0};
    ingot_names selected = {0};

    INGOT_TRY(postgres_describe(self->connection, query, &columns));
    for (size_t i = 0; i < columns.count; i++) {
        INGOT_PUSH(scope, aliases, ingot_format(scope, "column%zu", i + 1));
        INGOT_PUSH(scope, selected, plan_column(self, columns.items[i], aliases.items[i]));
        self->switches_formats |= ingot_scalar_family(columns.items[i]) == INGOT_FAMILY_OTHER;
    }
    /* The receiver may parse such text, as a range of dates, under formats of its own. */
    const postgres_session *session = postgres_session_of(self->connection);
    self->switches_formats &= postgres_has_unusual_formats(session) && !session->has_workers;
    if (self->switches_formats) {
        query = postgres_start_own_formats(self->connection, query);
    }
    self->sql =
        ingot_sql(scope, "COPY (SELECT %s FROM %Q AS exported (%N)) TO STDOUT (FORMAT binary)",
                  ingot_join(scope, &selected, ", "), query, &aliases);
    return INGOT_OK;
}

/* Rows */

static ingot_status end_transaction(exporter *self, ingot_status status)
{
    if (!self->owns_transaction) {
        return status;
    }
    self->owns_transaction = false;
    if (self->switches_formats && status == INGOT_OK) {
        postgres_end_own_formats(self->connection);
    }
    return ingot_connection_end(self->connection, status);
}

static ingot_status receive_rows(exporter *self)
{
    self->chunk = postgres_take_chunk(self->receiver);
    if (!self->chunk->is_last) {
        return INGOT_OK;
    }
    self->receiver = NULL;
    return end_transaction(self, postgres_finish_copy(self->connection, self->sql));
}

static postgres_reader reader_of(const postgres_chunk *chunk)
{
    return (postgres_reader){chunk->rows.data, chunk->rows.length, false};
}

static void drop_chunk(exporter *self)
{
    if (self->chunk != NULL) {
        ingot_close_scope(self->chunk->rows.scope);
        self->chunk = NULL;
    }
}

static ingot_status next_batch(exporter *self, struct ArrowArray *array)
{
    if (self->chunk == NULL && self->receiver != NULL) {
        INGOT_TRY(receive_rows(self));
    }
    const size_t count = self->chunk != NULL ? self->chunk->row_count : 0;
    if (count == 0) {
        return INGOT_OK;
    }
    postgres_reader rows = reader_of(self->chunk);
    arrow_batch batch = arrow_new_batch(self->scope, &self->fields, count);
    for (size_t i = 0; i < count; i++) {
        if (postgres_decode_row(self->connection->scope, &rows, &batch) != INGOT_OK) {
            ingot_close_scope(batch.scope);
            return INGOT_FAILED;
        }
    }
    arrow_finish_batch(&batch, (int64_t)count, array);
    drop_chunk(self);
    return INGOT_OK;
}

static ingot_status start(exporter *self, const char *query)
{
    /* A transaction is what takes the session's settings to a pooled backend, or to the workers. */
    const postgres_session *session = postgres_session_of(self->connection);
    if (session->needs_blocks || postgres_has_unusual_formats(session)) {
        INGOT_TRY(ingot_connection_begin(self->connection, 0));
        self->owns_transaction = true;
    }
    INGOT_TRY(plan_copy(self, query));
    INGOT_TRY(postgres_start_copy(self->connection, self->sql));
    self->receiver = postgres_start_receiver(self->connection);

    /* An array's type does not say how many dimensions it has, so the first batch settles that. */
    INGOT_TRY(receive_rows(self));
    postgres_reader rows = reader_of(self->chunk);
    for (size_t i = 0; i < self->chunk->row_count; i++) {
        postgres_note_dimensions(self->scope, &rows, &self->fields);
    }
    return INGOT_OK;
}

/* The stream */

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    exporter *self = stream->private_data;
    arrow_write_schema(self->scope, &self->fields, schema);
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    exporter *self = stream->private_data;

    array->release = NULL;
    if (self->status == INGOT_OK && (self->status = next_batch(self, array)) != INGOT_OK) {
        self->message = ingot_copy(self->scope, self->connection->scope->error->message);
    }
    return arrow_error_number(self->status);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return ((exporter *)stream->private_data)->message;
}

static void release(struct ArrowArrayStream *stream)
{
    exporter *self = stream->private_data;

    if (self->receiver != NULL) {
        postgres_abandon_receiver(self->receiver);
    }
    drop_chunk(self);
    end_transaction(self, INGOT_FAILED);
    ingot_close_scope(self->scope);
    stream->release = NULL;
}

ingot_status postgres_export_rows(ingot_connection *connection, const char *query,
                                  struct ArrowArrayStream *stream)
{
    ingot_scope *scope = ingot_open_scope(connection->scope);
    exporter *self = INGOT_NEW(scope, exporter);

    *self = (exporter){.connection = connection, .scope = scope};
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    const ingot_status status = start(self, query);
    if (status != INGOT_OK) {
        release(stream);
    }
    return status;
}
