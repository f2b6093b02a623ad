/*
 * Loads an Arrow stream into a working table.
 *
 * Rows that need converting go to a table of their own first. DuckDB keeps a temporary table in
 * memory, so a delta is made temporary only if there is no destination in this database to put it
 * beside.
 */
#include "transfer/transfer.h"

#include <stdlib.h>

#include "arrow/stream.h"
#include "catalog/types.h"
#include "change/stage.h"
#include "session/statement.h"

/* Room that a decimal sized from its values keeps for those of later runs. */
enum { LEAST_WHOLE_DIGITS = 18 };
/* Text grows from DuckDB's own bare NUMERIC instead, as it does when the host casts a source. */
enum { BARE_WHOLE_DIGITS = 15, BARE_SCALE = 3 };

/* The driver mistakes a failing stream for one that has ended, so this wrapper keeps the
 * failure. */
typedef struct relay {
    ingot_connection *connection;
    struct ArrowArrayStream *source;
    ingot_status status;
    ingot_error *error;
    int64_t rows;
} relay;

static int relay_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    const relay *self = stream->private_data;
    return self->source->get_schema(self->source, schema);
}

static int relay_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    relay *self = stream->private_data;

    self->status = arrow_next_batch(self->connection, self->source, array);
    self->error = self->connection->scope->error;
    if (self->status != INGOT_OK) {
        array->release = NULL;
    } else if (array->release != NULL) {
        self->rows += array->length;
    }
    return arrow_error_number(self->status);
}

static const char *relay_error(struct ArrowArrayStream *stream)
{
    const relay *self = stream->private_data;
    return self->status != INGOT_OK ? self->error->message : NULL;
}

static void relay_release(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

/* The driver does not report a failure to write its last rows. */
static ingot_status confirm_count(ingot_connection *connection, const ingot_relation *table,
                                  int64_t sent)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = NULL;

    INGOT_TRY(
        ingot_query(connection, ingot_sql(scope, "SELECT count(*) FROM %s", table->sql), &rows));
    if (strtoll(ingot_cell(rows, 0, 0), NULL, 10) != sent) {
        return ingot_fail(scope, "stream_failed", "DuckDB stored %s of %lld rows",
                          ingot_cell(rows, 0, 0), (long long)sent);
    }
    return INGOT_OK;
}

static ingot_status ingest(ingot_connection *connection, ingot_staging *staging,
                           const ingot_relation *table)
{
    ingot_scope *scope = connection->scope;
    duckdb_session *session = duckdb_session_of(connection);
    relay self = {connection, staging->stream};
    struct ArrowArrayStream stream = {relay_schema, relay_next, relay_error, relay_release, &self};
    duckdb_work work = {connection, ingot_sql(scope, "CREATE TABLE %s -- from Arrow", table->sql)};

    INGOT_TRY(ingot_announce(connection, work.statement));
    ingot_status status = duckdb_start_work(&work, work.statement, &(ingot_names){0});
    if (status == INGOT_OK) {
        status = adbc_ingest(scope, &session->link, connection->database_name, table, &stream);
    }
    status = duckdb_end_work(&work, status);
    if (self.status != INGOT_OK) {
        session->has_failed = true;
        scope->error = self.error;
        return self.status;
    }
    INGOT_TRY(status);
    staging->relation->rows = self.rows;
    return confirm_count(connection, table, self.rows);
}

/* Decimals of no fixed scale, which DuckDB lacks */

typedef struct digits {
    int32_t whole;
    int32_t scale; /* without trailing zeros */
    int32_t written_scale;
} digits;

static ingot_status measure(ingot_connection *connection, const ingot_relation *landing,
                            const arrow_field *field, const char *column, digits *found)
{
    ingot_scope *scope = connection->scope;
    const ingot_rows *rows = NULL;
    const char *value =
        ingot_sql(scope, field->element != NULL ? "unnest(%s, recursive := true)" : "%s", column);

    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(scope,
                  "SELECT coalesce(max(length(ltrim(split_part(item, '.', 1), '+-0'))), 0),\n"
                  "       coalesce(max(length(rtrim(split_part(item, '.', 2), '0'))), 0),\n"
                  "       coalesce(max(length(split_part(item, '.', 2))), 0),\n"
                  "       min(item) FILTER (NOT regexp_full_match(item, '[-+]?\\d*\\.?\\d*'))\n"
                  "FROM (SELECT trim(%s) AS item FROM %s)",
                  value, landing->sql),
        &rows));
    *found = (digits){(int32_t)strtol(ingot_cell(rows, 0, 0), NULL, 10),
                      (int32_t)strtol(ingot_cell(rows, 0, 1), NULL, 10),
                      (int32_t)strtol(ingot_cell(rows, 0, 2), NULL, 10)};
    if (ingot_cell(rows, 0, 3) != NULL) {
        return arrow_refuse_value(scope, field->name,
                                  ingot_format(scope, "\"%s\", which DuckDB's decimals cannot hold",
                                               ingot_cell(rows, 0, 3)));
    }
    if (found->whole + found->scale > ARROW_MOST_DIGITS) {
        return arrow_refuse_value(scope, field->name, "decimals that need more than 38 digits");
    }
    return INGOT_OK;
}

/* The destination's type if that holds the values, so that it changes no more than it must. */
static const char *choose_decimal(ingot_scope *scope, const ingot_staging *staging,
                                  const arrow_field *field, digits found)
{
    const ingot_column *present =
        staging->destination != NULL
            ? ingot_find_column(&staging->destination->columns, field->name)
            : NULL;
    const duckdb_type type = duckdb_read_type(scope, present != NULL ? present->type : "");
    const bool is_text = field->family == INGOT_FAMILY_TEXT;
    const int32_t least = is_text ? BARE_WHOLE_DIGITS : LEAST_WHOLE_DIGITS;
    const int32_t roomy = found.whole > least ? found.whole : least;
    if (is_text) {
        found.written_scale = found.scale > BARE_SCALE ? found.scale : BARE_SCALE;
    }
    int32_t scale =
        roomy + found.written_scale <= ARROW_MOST_DIGITS ? found.written_scale : found.scale;
    int32_t precision = roomy + scale < ARROW_MOST_DIGITS ? roomy + scale : ARROW_MOST_DIGITS;

    if (type.family == INGOT_FAMILY_DECIMAL && type.scale >= found.scale &&
        type.size - type.scale >= found.whole) {
        precision = type.size;
        scale = type.scale;
    }
    const char *chosen = ingot_format(scope, "DECIMAL(%d,%d)", precision, scale);
    for (; field->element != NULL; field = field->element) {
        chosen = ingot_format(scope, "%s[]", chosen);
    }
    return chosen;
}

/* A bare NUMERIC is DECIMAL(18,3) to DuckDB, which would round what a seed or PostgreSQL gives. */
static bool is_bare_decimal(duckdb_type type)
{
    return type.family == INGOT_FAMILY_DECIMAL && type.size == 0;
}

/* Whether the column's text must become a decimal, which a declared integer is then cast from. */
static bool is_sized_by_values(const arrow_field *field, const duckdb_type *declared)
{
    if (!arrow_is_loose_decimal(arrow_innermost(field))) {
        return declared != NULL && field->family == INGOT_FAMILY_TEXT && is_bare_decimal(*declared);
    }
    return declared == NULL || is_bare_decimal(*declared) ||
           declared->family == INGOT_FAMILY_INTEGER;
}

/* Importing */

static ingot_status land_and_convert(ingot_connection *connection, ingot_staging *staging,
                                     const arrow_fields *fields)
{
    ingot_scope *scope = connection->scope;
    const ingot_relation *landing =
        ingot_new_relation(scope, staging->relation->schema,
                           ingot_format(scope, "%s_landing", staging->relation->name));
    ingot_names values = {0};
    ingot_columns columns = {0};

    INGOT_TRY(ingest(connection, staging, landing));
    for (size_t i = 0; i < fields->count; i++) {
        const arrow_field *field = fields->items[i];
        const char *type = arrow_declared_type(staging, i);
        const duckdb_type declared = duckdb_read_type(scope, type != NULL ? type : "");
        const char *value = ingot_format(scope, "#%zu", i + 1);

        if (is_sized_by_values(field, type != NULL ? &declared : NULL)) {
            digits found;
            INGOT_TRY(measure(connection, landing, field, value, &found));
            value = ingot_sql(scope, "CAST(%s AS %s)", value,
                              choose_decimal(scope, staging, field, found));
            type = is_bare_decimal(declared) ? NULL : type;
        }
        INGOT_PUSH(scope, values, value);
        INGOT_PUSH(scope, columns,
                   INGOT_MAKE(scope, ingot_column, .name = field->name, .type = type));
    }
    duckdb_create_table(
        connection, staging->relation,
        ingot_sql(scope, "SELECT %s FROM %s", ingot_join(scope, &values, ", "), landing->sql),
        &columns);
    return ingot_execute(connection, ingot_sql(scope, "DROP TABLE %s", landing->sql));
}

static ingot_status import(ingot_connection *connection, ingot_staging *staging)
{
    arrow_fields fields = {0};
    bool converts = staging->columns.count > 0;

    INGOT_TRY(arrow_open_stream(connection->scope, staging, &fields));
    for (size_t i = 0; i < fields.count; i++) {
        converts |= is_sized_by_values(fields.items[i], NULL);
    }
    if (staging->purpose == INGOT_STAGE_DELTA && staging->destination->kind == INGOT_ABSENT) {
        duckdb_make_temporary(connection->scope, staging->relation);
    }
    staging->relation->kind = INGOT_TABLE;
    INGOT_TRY(converts ? land_and_convert(connection, staging, &fields)
                       : ingest(connection, staging, staging->relation));
    return duckdb_finish_staging(connection, staging->relation,
                                 ingot_sql(connection->scope, "FROM %s", staging->relation->sql));
}

ingot_status duckdb_import_rows(ingot_connection *connection, ingot_staging *staging)
{
    const ingot_status status = import(connection, staging);
    arrow_release_stream(staging->stream);
    return status;
}
