#include "adbc/client.h"

#include <dlfcn.h>

/* A call's error, and where to report it. */
typedef struct call {
    ingot_scope *scope;
    adbc_error error;
} call;

static ingot_status fail(ingot_scope *scope, const char *message)
{
    return ingot_fail(scope, "database_error", "%s",
                      message != NULL ? message : "the driver failed and gave no reason");
}

static void clear(adbc_error *error)
{
    if (error->release != NULL) {
        error->release(error);
    }
    *error = (adbc_error){0};
}

static ingot_status check(call *made, adbc_status status)
{
    const ingot_status result =
        status == ADBC_SUCCESS ? INGOT_OK : fail(made->scope, made->error.message);
    clear(&made->error);
    return result;
}

/* Makes a call whose error is ignored: it cannot fail, or its failure would change nothing. */
static void act(adbc_action action, adbc_handle *handle)
{
    adbc_error error = {0};
    if (handle->private_data != NULL) {
        action(handle, &error);
        clear(&error);
    }
}

static void release(adbc_action action, adbc_handle *handle)
{
    act(action, handle);
    handle->private_data = NULL;
}

ingot_status adbc_load(ingot_scope *scope, const char *library, const char *entry_point,
                       adbc_driver *driver)
{
    call made = {scope};
    void *loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    const adbc_entry_point enter =
        loaded != NULL ? (adbc_entry_point)dlsym(loaded, entry_point) : NULL;

    if (enter == NULL) {
        return fail(scope, dlerror());
    }
    return check(&made, enter(ADBC_REVISION, driver, &made.error));
}

static ingot_status configure(call *made, adbc_database *database, const ingot_value *options)
{
    const adbc_driver *driver = &database->driver;

    INGOT_TRY(check(made, driver->database_new(&database->handle, &made->error)));
    for (size_t i = 0; i < options->items.count; i++) {
        const ingot_value *option = options->items.items[i];
        INGOT_TRY(check(made, driver->database_set_option(&database->handle, option->key,
                                                          option->text, &made->error)));
    }
    return check(made, driver->database_init(&database->handle, &made->error));
}

ingot_status adbc_open(ingot_scope *scope, adbc_database *database, const ingot_value *options)
{
    const ingot_status status = configure(&(call){scope}, database, options);
    if (status != INGOT_OK) {
        adbc_close(database);
    }
    return status;
}

void adbc_close(adbc_database *database)
{
    release(database->driver.database_release, &database->handle);
}

static void interrupt(void *argument)
{
    adbc_connection *connection = argument;
    if (connection->driver->connection_cancel != NULL) {
        act(connection->driver->connection_cancel, &connection->handle);
    }
}

ingot_status adbc_connect(ingot_scope *scope, adbc_database *database, adbc_connection *connection)
{
    call made = {scope};
    adbc_driver *driver = &database->driver;
    adbc_handle *handle = &connection->handle;

    *connection = (adbc_connection){.driver = driver};
    INGOT_TRY(check(&made, driver->connection_new(handle, &made.error)));
    ingot_status status =
        check(&made, driver->connection_init(handle, &database->handle, &made.error));
    if (status == INGOT_OK) {
        status = adbc_start_watchdog(scope, &connection->watchdog, interrupt, connection);
    }
    if (status != INGOT_OK) {
        release(driver->connection_release, handle);
    }
    return status;
}

void adbc_disconnect(adbc_connection *connection)
{
    if (connection->handle.private_data != NULL) {
        adbc_stop_watchdog(&connection->watchdog);
        release(connection->driver->connection_release, &connection->handle);
    }
}

ingot_status adbc_query(ingot_scope *scope, adbc_connection *connection, const char *sql,
                        adbc_result *result)
{
    call made = {scope};
    const adbc_driver *driver = connection->driver;
    adbc_handle *statement = &result->statement;

    *result = (adbc_result){.connection = connection, .affected = -1};
    INGOT_TRY(check(&made, driver->statement_new(&connection->handle, statement, &made.error)));
    INGOT_TRY(check(&made, driver->statement_set_sql_query(statement, sql, &made.error)));
    return check(&made, driver->statement_execute_query(statement, &result->stream,
                                                        &result->affected, &made.error));
}

ingot_status adbc_schema(ingot_scope *scope, adbc_result *result, struct ArrowSchema *schema)
{
    struct ArrowArrayStream *stream = &result->stream;
    return stream->get_schema(stream, schema) == 0 ? INGOT_OK
                                                   : fail(scope, stream->get_last_error(stream));
}

ingot_status adbc_next(ingot_scope *scope, adbc_result *result, struct ArrowArray *batch)
{
    struct ArrowArrayStream *stream = &result->stream;

    *batch = (struct ArrowArray){0};
    return stream->release == NULL || stream->get_next(stream, batch) == 0
               ? INGOT_OK
               : fail(scope, stream->get_last_error(stream));
}

void adbc_close_result(adbc_result *result)
{
    if (result->stream.release != NULL) {
        result->stream.release(&result->stream);
    }
    if (result->connection != NULL) {
        release(result->connection->driver->statement_release, &result->statement);
    }
    *result = (adbc_result){0};
}

static ingot_status ingest(call *made, adbc_result *result, const char *catalog,
                           const ingot_relation *table, struct ArrowArrayStream *stream)
{
    const adbc_driver *driver = result->connection->driver;
    adbc_handle *statement = &result->statement;
    adbc_error *error = &made->error;
    const bool temporary = table->schema == NULL;
    const char *const options[][2] = {
        {ADBC_TARGET_CATALOG, temporary ? NULL : catalog},
        {ADBC_TARGET_SCHEMA, table->schema},
        {ADBC_TARGET_TABLE, table->name},
        {ADBC_TEMPORARY, temporary ? "true" : NULL},
    };

    INGOT_TRY(check(made, driver->statement_new(&result->connection->handle, statement, error)));
    for (size_t i = 0; i < INGOT_COUNT(options); i++) {
        if (options[i][1] != NULL) {
            INGOT_TRY(check(made, driver->statement_set_option(statement, options[i][0],
                                                               options[i][1], error)));
        }
    }
    INGOT_TRY(check(made, driver->statement_bind_stream(statement, stream, error)));
    return check(made, driver->statement_execute_query(statement, NULL, &result->affected, error));
}

ingot_status adbc_ingest(ingot_scope *scope, adbc_connection *connection, const char *catalog,
                         const ingot_relation *table, struct ArrowArrayStream *stream)
{
    adbc_result result = {.connection = connection};
    const ingot_status status = ingest(&(call){scope}, &result, catalog, table, stream);
    adbc_close_result(&result);
    return status;
}
