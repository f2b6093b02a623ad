/* Reading a stream that another adapter or a seed produces, and wording what goes wrong. */
#pragma once

#include <ingot/adapter.h>

#include "arrow/field.h"

/* The fields of `staging->stream`, under the names of its `columns` if it has any. Refuses a type
 * that cannot be read. */
ingot_status arrow_open_stream(ingot_scope *scope, const ingot_staging *staging,
                               arrow_fields *fields);

/* The next batch, whose `release` is NULL at the end. Notices a cancelled run. An error that the
 * producer left on this same scope is kept, since it knows the place. */
ingot_status arrow_next_batch(ingot_connection *connection, struct ArrowArrayStream *stream,
                              struct ArrowArray *batch);

void arrow_release_stream(struct ArrowArrayStream *stream);

/* For a producer: the `errno` by which `get_next` reports a status. */
int arrow_error_number(ingot_status status);

/* The type that `staging` declares for a column, or NULL. */
static inline const char *arrow_declared_type(const ingot_staging *staging, size_t column)
{
    return staging->columns.count > 0 ? staging->columns.items[column]->type : NULL;
}

/* Fails for a value that the other side cannot hold. `value` says what it is. */
ingot_status arrow_refuse_value(ingot_scope *scope, const char *column, const char *value);

void arrow_warn_of_text(ingot_connection *connection, const ingot_column *column);
