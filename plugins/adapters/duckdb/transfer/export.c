/* A query's rows as DuckDB's own Arrow stream, with Ingot's errors and cancelling around it. */
#include "transfer/transfer.h"

#include "arrow/stream.h"
#include "catalog/catalog.h"
#include "catalog/types.h"
#include "session/error.h"
#include "session/settings.h"
#include "session/statement.h"

typedef struct exporter {
    duckdb_work work;
    adbc_result result;
    ingot_status status;
    const char *message;
} exporter;

static const char *select_column(ingot_connection *connection, const ingot_column *column)
{
    ingot_scope *scope = connection->scope;
    const duckdb_type type = duckdb_read_type(scope, column->type);
    const char *name = ingot_sql(scope, "%I", column->name);

    if (type.family == INGOT_FAMILY_OTHER) {
        arrow_warn_of_text(connection, column);
        return ingot_sql(scope, "CAST(%s AS VARCHAR)", name);
    }
    if (type.family == INGOT_FAMILY_INTERVAL) {
        /* Arrow counts nanoseconds in 64 bits, and DuckDB lets them overflow. */
        const duckdb_guard guard = {column->name, type.depth, "abs(hour(item)) >= 2562047",
                                    "cannot cross to the destination: it has an interval of "
                                    "2,562,047 hours or more"};
        return duckdb_guarded(scope, guard, name);
    }
    return name;
}

static ingot_status plan_query(ingot_connection *connection, const char *query, const char **sql)
{
    ingot_scope *scope = connection->scope;
    ingot_buffer selected = ingot_new_buffer(scope);
    ingot_columns columns = {0};

    INGOT_TRY(duckdb_describe(connection, query, &columns));
    INGOT_TRY(duckdb_require_distinct(scope, &columns));
    for (size_t i = 0; i < columns.count; i++) {
        const ingot_column *column = columns.items[i];
        ingot_separate(&selected, ", ");
        ingot_append_sql(&selected, "%s AS %I", select_column(connection, column), column->name);
    }
    *sql = ingot_sql(scope, "SELECT %s FROM %Q", selected.text, query);
    return INGOT_OK;
}

static int report(exporter *self, ingot_status status)
{
    if (status != INGOT_OK) {
        self->status = duckdb_end_work(&self->work, status);
        self->message = self->work.connection->scope->error->message;
    }
    return arrow_error_number(self->status);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    exporter *self = stream->private_data;
    return report(self, adbc_schema(self->work.connection->scope, &self->result, schema));
}

/* When one of DuckDB's threads meets an error, it interrupts the others, and a stream may report
 * only the interrupt. So the query is run again under an aggregate, which reports the error
 * itself. */
static ingot_status find_cause(exporter *self, ingot_status status)
{
    ingot_connection *connection = self->work.connection;
    ingot_scope *scope = connection->scope;
    ingot_error *interrupt = scope->error;

    if (!duckdb_failed_for(scope, status, DUCKDB_INTERRUPTED) ||
        duckdb_session_of(connection)->in_transaction) {
        return status;
    }
    adbc_close_result(&self->result);
    if (adbc_query(scope, &duckdb_session_of(connection)->link,
                   ingot_sql(scope, "SELECT max(hash(*COLUMNS(*))) FROM %Q", self->work.text.sql),
                   &self->result) == INGOT_OK) {
        scope->error = interrupt;
    }
    self->work.text.sql = NULL; /* an error's position would be in another statement */
    return status;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    exporter *self = stream->private_data;
    return self->status != INGOT_OK
               ? arrow_error_number(self->status)
               : report(self, find_cause(self, adbc_next(self->work.connection->scope,
                                                         &self->result, array)));
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return ((exporter *)stream->private_data)->message;
}

static void release(struct ArrowArrayStream *stream)
{
    exporter *self = stream->private_data;
    adbc_unwatch(&duckdb_session_of(self->work.connection)->link.watchdog);
    adbc_close_result(&self->result);
    duckdb_end_turn(self->work.connection);
    stream->release = NULL;
}

ingot_status duckdb_export_rows(ingot_connection *connection, const char *query,
                                struct ArrowArrayStream *stream)
{
    exporter *self = INGOT_NEW(connection->scope, exporter);
    duckdb_work *work = &self->work;

    work->connection = connection;
    INGOT_TRY(plan_query(connection, query, &work->statement));
    INGOT_TRY(ingot_announce(connection, work->statement));
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};

    ingot_status status = duckdb_start_work(work, work->statement, &(ingot_names){0});
    if (status == INGOT_OK) {
        status = adbc_query(connection->scope, &duckdb_session_of(connection)->link, work->text.sql,
                            &self->result);
    }
    if (report(self, find_cause(self, status)) != 0) {
        release(stream);
    }
    return self->status;
}
