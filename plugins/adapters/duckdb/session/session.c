#include "session/session.h"

#include "session/library.h"
#include "session/link.h"
#include "session/lock.h"
#include "session/settings.h"

static ingot_value *driver_options(ingot_scope *scope, const ingot_value *options, const char *path)
{
    ingot_value *chosen = ingot_new_value(scope, INGOT_MAPPING);

    ingot_put_text(scope, chosen, "path", path != NULL ? path : ":memory:");
    ingot_put_text(scope, chosen, "autoinstall_known_extensions", "false");
    /* Or UUIDs and JSON would leave as plain text, and 128-bit integers as smaller decimals. */
    ingot_put_text(scope, chosen, "arrow_lossless_conversion", "true");
    /* Rows go to the file a group at a time, so an import's memory levels off early. */
    ingot_put_text(scope, chosen, "write_buffer_row_group_count", "1");
    ingot_put_text(scope, chosen, "threads", ingot_get_text(options, "threads", NULL));
    ingot_put_text(scope, chosen, "memory_limit", ingot_get_text(options, "memory_limit", NULL));
    ingot_put_text(scope, chosen, "temp_directory",
                   ingot_get_text(options, "temp_directory", NULL));
    ingot_put_text(scope, chosen, DUCKDB_STORAGE_SETTING,
                   ingot_get_text(options, "storage_version", NULL));
    return chosen;
}

ingot_status duckdb_new_database(ingot_scope *scope, const ingot_settings *settings,
                                 const ingot_value *options, const char *path,
                                 duckdb_database **database)
{
    duckdb_database *self = INGOT_NEW(scope, duckdb_database);

    INGOT_TRY(duckdb_load_library(scope, settings, options, &self->adbc.driver));
    self->scope = scope;
    self->path = path;
    self->cache = duckdb_new_cache(scope);
    self->options = driver_options(scope, options, path);
    pthread_mutex_init(&self->lock, NULL);
    *database = self;
    return INGOT_OK;
}

void duckdb_close(void *database)
{
    duckdb_database *self = database;
    adbc_close(&self->adbc);
    duckdb_close_cache(self->cache);
    pthread_mutex_destroy(&self->lock);
}

static ingot_status learn_name(ingot_connection *connection, duckdb_session *session)
{
    duckdb_database *self = session->database;
    ingot_scope *scope = connection->scope;
    ingot_rows facts = {0};
    const char *sql =
        "SELECT current_database(),\n"
        "       EXISTS (FROM duckdb_schemas() WHERE database_name = current_database()\n"
        "               AND lower(schema_name) = lower(database_name))";

    INGOT_TRY(duckdb_run_direct(scope, &session->link, sql, &facts));
    self->name = ingot_copy(self->scope, ingot_cell(&facts, 0, 0));
    self->shares_name = ingot_equal(ingot_cell(&facts, 0, 1), "t");

    return INGOT_OK;
}

static ingot_status join_database(ingot_connection *connection, duckdb_session *session)
{
    duckdb_database *database = session->database;

    if (database->adbc.handle.private_data == NULL) {
        INGOT_TRY(duckdb_open_file(connection, database));
    }
    INGOT_TRY(adbc_connect(connection->scope, &database->adbc, &session->link));
    if (database->name == NULL) {
        INGOT_TRY(learn_name(connection, session));
    }
    session->next = database->sessions;
    database->sessions = session;
    return INGOT_OK;
}

ingot_status duckdb_start_session(ingot_connection *connection, duckdb_session *session)
{
    connection->session = session;
    pthread_mutex_lock(&session->database->lock);
    const ingot_status status = join_database(connection, session);
    pthread_mutex_unlock(&session->database->lock);
    INGOT_TRY(status);

    connection->database_name = session->database->name;
    return duckdb_run_direct(connection->scope, &session->link,
                             ingot_sql(connection->scope, "SET SESSION errors_as_json = true;\n%s",
                                       duckdb_time_zone_statement(connection)),
                             NULL);
}

void duckdb_end_session(duckdb_session *session)
{
    duckdb_database *database = session->database;

    /* This rolls back, which must come before the claim ends. */
    adbc_disconnect(&session->link);
    adbc_disconnect(&session->aside);
    pthread_mutex_lock(&database->lock);
    for (duckdb_session **entry = &database->sessions; *entry != NULL; entry = &(*entry)->next) {
        if (*entry == session) {
            *entry = session->next;
            break;
        }
    }
    pthread_mutex_unlock(&database->lock);
}

ingot_status duckdb_connect(ingot_connection *connection)
{
    ingot_scope *scope = ingot_open_scope(connection->scope);
    duckdb_session *session = INGOT_NEW(scope, duckdb_session);

    session->scope = scope;
    session->database = connection->database;
    return duckdb_start_session(connection, session);
}

void duckdb_disconnect(ingot_connection *connection)
{
    duckdb_session *session = duckdb_session_of(connection);
    duckdb_end_session(session);
    ingot_close_scope(session->scope);
}

void duckdb_cancel(ingot_connection *connection)
{
    adbc_cancel(&duckdb_session_of(connection)->link.watchdog);
}
