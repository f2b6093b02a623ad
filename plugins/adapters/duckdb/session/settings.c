#include "session/settings.h"

#include "session/link.h"
#include "session/names.h"

enum { TURN_PAUSE_MS = 1 };

/* These decide only the form in which rows and errors reach Ingot. It reads one form, so changes to
 * them are ignored. */
#define WIRE_SETTINGS                                                                              \
    "arrow_large_buffer_size arrow_lossless_conversion arrow_output_list_view "                    \
    "arrow_output_version produce_arrow_string_view errors_as_json"

/* DuckDB cannot be relied on to put these back while the database is open. */
#define LASTING_SETTINGS                                                                           \
    "allow_community_extensions allow_extensions_metadata_mismatch allow_persistent_secrets "      \
    "allow_unredacted_secrets allow_unsigned_extensions allowed_configs allowed_directories "      \
    "allowed_paths block_allocator_memory default_secret_storage disabled_filesystems "            \
    "enable_external_access lock_configuration secret_directory temp_directory"

/* The connection's options that a RESET would lose. */
#define OPTIONS_TO_RESTORE                                                                         \
    "autoinstall_known_extensions memory_limit threads write_buffer_row_group_count"

/* Every session starts with this, so sending it again changes nothing. */
#define NO_EFFECT "SET SESSION errors_as_json = true"

typedef struct setting {
    const char *name; /* NULL if the statement changes none */
    const char *text; /* the statement, from the name on */
    const char *verb;
    bool resets;
} setting;

const char *duckdb_time_zone_statement(const ingot_connection *connection)
{
    return ingot_sql(connection->scope, "SET SESSION TimeZone = %L",
                     connection->settings->timezone);
}

/* Reading a statement */

static setting read_setting(ingot_scope *scope, ingot_token verb)
{
    const bool is_reset = ingot_token_in(verb, "reset");
    ingot_token name = ingot_token_after(scope, verb);

    if (ingot_token_in(name, "global session")) {
        name = ingot_token_after(scope, name);
    }
    setting found = {ingot_token_name(scope, name), name.start, is_reset ? "RESET" : "SET"};
    ingot_token value = ingot_token_after(scope, name);
    if (ingot_token_in(verb, "pragma") ? *value.start != '=' || ingot_token_in(name, "table_info")
                                       : ingot_token_in(name, "variable local")) {
        return (setting){0};
    }
    if (ingot_token_in(name, "time")) {
        found.name = "TimeZone";
    }
    if (ingot_token_in(value, "= to zone")) {
        value = ingot_token_after(scope, value);
    }
    found.resets = is_reset || ingot_token_in(value, "default local");
    return found;
}

/* Settings that are only global */

static ingot_status run_aside(ingot_connection *connection, const char *sql)
{
    return duckdb_run_aside(connection, sql, NULL);
}

static ingot_status restore_globals(ingot_connection *connection)
{
    const duckdb_session *session = duckdb_session_of(connection);
    const ingot_values options = session->database->options->items;
    ingot_scope *scope = connection->scope;

    for (size_t i = 0; i < session->globals.count; i++) {
        INGOT_TRY(run_aside(connection,
                            ingot_sql(scope, "RESET GLOBAL %I", session->globals.items[i].name)));
    }
    for (size_t i = 0; i < options.count; i++) {
        if (ingot_word_in(options.items[i]->key, OPTIONS_TO_RESTORE)) {
            INGOT_TRY(
                run_aside(connection, ingot_sql(scope, "SET GLOBAL %I = %L", options.items[i]->key,
                                                options.items[i]->text)));
        }
    }
    return INGOT_OK;
}

static void forget_global(duckdb_session *session, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < session->globals.count; i++) {
        if (!duckdb_same_name(session->globals.items[i].name, name)) {
            session->globals.items[kept++] = session->globals.items[i];
        }
    }
    session->globals.count = kept;
}

/* It is tried at once, so that a wrong name or value fails the statement that gave it. */
static ingot_status keep_global(ingot_connection *connection, setting wanted)
{
    duckdb_session *session = duckdb_session_of(connection);
    const duckdb_global kept = {ingot_copy(session->scope, wanted.name),
                                ingot_sql(session->scope, "SET GLOBAL %s", wanted.text)};

    if (ingot_word_in(wanted.name, LASTING_SETTINGS)) {
        ingot_fail(connection->scope, "not_supported",
                   "DuckDB cannot set \"%s\" for one model alone", wanted.name);
        return ingot_hint(connection->scope, "%s",
                          duckdb_same_name(wanted.name, "temp_directory")
                              ? "give the connection a `temp_directory`"
                              : "remove the statement, which would change every later model");
    }
    INGOT_PUSH(session->scope, session->globals, kept);
    const ingot_status status = duckdb_take_turn(connection);
    duckdb_end_turn(connection);
    session->globals.count -= status != INGOT_OK;
    return status;
}

static bool has_session_scope(ingot_connection *connection, const char *name)
{
    ingot_scope *scope = connection->scope;
    ingot_error *earlier = scope->error;
    const ingot_status status = run_aside(connection, ingot_sql(scope, "RESET SESSION %I", name));

    scope->error = earlier;
    return status == INGOT_OK;
}

ingot_status duckdb_confine_setting(ingot_connection *connection, const char **sql)
{
    ingot_scope *scope = connection->scope;
    duckdb_session *session = duckdb_session_of(connection);
    const ingot_token verb = ingot_first_token(scope, *sql);
    const setting wanted =
        ingot_token_in(verb, "set reset pragma") ? read_setting(scope, verb) : (setting){0};

    session->may_have_moved |= ingot_token_in(verb, "use");
    if (wanted.name == NULL) {
        return INGOT_OK;
    }
    session->may_have_moved |= ingot_word_in(wanted.name, "schema search_path");
    *sql = NO_EFFECT;
    if (ingot_word_in(wanted.name, WIRE_SETTINGS)) {
        return INGOT_OK;
    }
    if (wanted.resets && duckdb_same_name(wanted.name, "TimeZone")) {
        *sql = duckdb_time_zone_statement(connection);
    } else if (duckdb_same_name(wanted.name, "TimeZone") ||
               has_session_scope(connection, wanted.name)) {
        *sql = ingot_sql(scope, "%s SESSION %s", wanted.verb, wanted.text);
    } else if (wanted.resets) {
        forget_global(session, wanted.name);
    } else {
        return keep_global(connection, wanted);
    }
    return INGOT_OK;
}

/* Turns */

/* A session that waits to run alone goes before those that ask later. */
static bool try_turn(duckdb_session *session)
{
    duckdb_database *database = session->database;
    const bool needs_to_be_alone = session->globals.count > 0;

    pthread_mutex_lock(&database->lock);
    if (needs_to_be_alone && database->alone == NULL) {
        database->alone = session;
    }
    session->has_turn = needs_to_be_alone ? database->alone == session && database->turns == 0
                                          : database->alone == NULL;
    database->turns += session->has_turn;
    pthread_mutex_unlock(&database->lock);
    return session->has_turn;
}

ingot_status duckdb_take_turn(ingot_connection *connection)
{
    duckdb_session *session = duckdb_session_of(connection);

    while (!session->has_turn && !try_turn(session)) {
        INGOT_TRY(ingot_pause(connection, TURN_PAUSE_MS));
    }
    for (size_t i = 0; i < session->globals.count; i++) {
        INGOT_TRY(run_aside(connection, session->globals.items[i].statement));
    }
    return INGOT_OK;
}

void duckdb_end_turn(ingot_connection *connection)
{
    duckdb_session *session = duckdb_session_of(connection);
    duckdb_database *database = session->database;

    if (session->has_turn && session->globals.count > 0) {
        ingot_error *earlier = connection->scope->error;
        if (restore_globals(connection) != INGOT_OK && earlier == NULL) {
            ingot_connection_log(connection, INGOT_LOG_NOTICE, "cannot put a setting back: %s",
                                 connection->scope->error->message);
        }
        connection->scope->error = earlier;
    }
    pthread_mutex_lock(&database->lock);
    database->turns -= session->has_turn;
    database->alone = database->alone == session ? NULL : database->alone;
    session->has_turn = false;
    pthread_mutex_unlock(&database->lock);
}

/* USE */

ingot_status duckdb_return_to_database(ingot_connection *connection)
{
    ingot_scope *scope = connection->scope;
    duckdb_session *session = duckdb_session_of(connection);
    ingot_rows rows = {0};

    if (!session->may_have_moved) {
        return INGOT_OK;
    }
    session->may_have_moved = false;
    INGOT_TRY(duckdb_run_direct(scope, &session->link, "SELECT current_database()", &rows));
    if (duckdb_same_name(ingot_cell(&rows, 0, 0), connection->database_name)) {
        return INGOT_OK;
    }
    session->has_returned = true;
    return duckdb_run_direct(scope, &session->link,
                             ingot_sql(scope, "USE %I.main", connection->database_name), NULL);
}

ingot_status duckdb_require_no_return(ingot_connection *connection)
{
    ingot_scope *scope = connection->scope;

    INGOT_TRY(duckdb_return_to_database(connection));
    if (!duckdb_session_of(connection)->has_returned) {
        return INGOT_OK;
    }
    ingot_fail(scope, "not_supported", "another database than \"%s\" was left in use",
               connection->database_name);
    return ingot_hint(scope, "write that database's name before its tables, or end with USE %s",
                      ingot_sql(scope, "%I", connection->database_name));
}
