#include "arrow/stream.h"

#include <errno.h>

static ingot_status fail_stream(ingot_scope *scope, struct ArrowArrayStream *stream, int number,
                                const ingot_error *earlier)
{
    if (scope->error == earlier) {
        const char *cause = stream->get_last_error(stream);
        ingot_fail(scope, "stream_failed", "the rows stopped arriving: %s",
                   cause != NULL ? cause : strerror(number));
    }
    return number == ECANCELED ? INGOT_CANCELLED : INGOT_FAILED;
}

ingot_status arrow_open_stream(ingot_scope *scope, const ingot_staging *staging,
                               arrow_fields *fields)
{
    const ingot_error *earlier = scope->error;
    struct ArrowSchema schema = {0};
    const int number = staging->stream->get_schema(staging->stream, &schema);
    if (number != 0) {
        return fail_stream(scope, staging->stream, number, earlier);
    }
    *fields = arrow_read_schema(scope, &schema);
    schema.release(&schema);

    const size_t expected = staging->columns.count;
    if (fields->count == 0 || (expected > 0 && expected != fields->count)) {
        return ingot_fail(scope, "stream_failed", "the rows for \"%s\" have %zu columns",
                          staging->relation->name, fields->count);
    }
    for (size_t i = 0; i < fields->count; i++) {
        arrow_field *field = fields->items[i];
        field->name = expected > 0 ? staging->columns.items[i]->name : field->name;
        if (arrow_innermost(field)->family == INGOT_FAMILY_OTHER) {
            return arrow_refuse_value(
                scope, field->name,
                ingot_format(scope, "Arrow's type \"%s\"", arrow_innermost(field)->format));
        }
    }
    return INGOT_OK;
}

ingot_status arrow_next_batch(ingot_connection *connection, struct ArrowArrayStream *stream,
                              struct ArrowArray *batch)
{
    const ingot_error *earlier = connection->scope->error;

    *batch = (struct ArrowArray){0};
    INGOT_TRY(ingot_pause(connection, 0));
    const int number = stream->get_next(stream, batch);
    return number == 0 ? INGOT_OK : fail_stream(connection->scope, stream, number, earlier);
}

void arrow_release_stream(struct ArrowArrayStream *stream)
{
    if (stream->release != NULL) {
        stream->release(stream);
    }
}

int arrow_error_number(ingot_status status)
{
    return status == INGOT_OK ? 0 : status == INGOT_CANCELLED ? ECANCELED : EIO;
}

ingot_status arrow_refuse_value(ingot_scope *scope, const char *column, const char *value)
{
    ingot_fail(scope, "cannot_transfer", "column \"%s\" cannot cross to the destination: it has %s",
               column, value);
    return ingot_hint(scope, "cast the column in the query, to text if no other type will do");
}

void arrow_warn_of_text(ingot_connection *connection, const ingot_column *column)
{
    ingot_connection_log(connection, INGOT_LOG_WARNING,
                         "column \"%s\" of type %s is carried as text", column->name, column->type);
}
