#include "wire/settings.h"

#include "wire/leftovers.h"
#include "wire/pipeline.h"
#include "wire/query.h"

const char *postgres_settings_query(ingot_scope *scope, const ingot_connection *connection,
                                    const char *local)
{
    const postgres_session *session = postgres_session_of(connection);
    const ingot_settings *settings = connection->settings;
    ingot_buffer sql = ingot_new_buffer(scope);
    /* The idle timeouts are off because a connection may sit idle, even in a transaction, while its
     * model works on another connection. */
    ingot_append_sql(&sql,
                     "SELECT set_config(name, value, %s)\n"
                     "FROM (VALUES ('TimeZone', %L),\n"
                     "             ('standard_conforming_strings', 'on'),\n"
                     "             ('default_transaction_isolation', 'read committed'),\n"
                     "             ('idle_session_timeout', '0'),\n"
                     "             ('idle_in_transaction_session_timeout', '0'),\n",
                     local, settings->timezone);
    if (settings->statement_timeout_ms > 0) {
        ingot_append_sql(&sql, "             ('statement_timeout', '%D'),\n",
                         settings->statement_timeout_ms);
    }
    /* Without the check a killed client's query runs on, and keeps its claim. */
    if (session->checks_client) {
        ingot_append(&sql, "             ('client_connection_check_interval', '500'),\n");
    }
    /* Without the probes, a client whose machine has vanished keeps its claim for two hours. */
    ingot_append_sql(&sql,
                     "             ('tcp_keepalives_idle', '" POSTGRES_KEEPALIVE_SECONDS "'),\n"
                     "             ('tcp_keepalives_interval', '" POSTGRES_KEEPALIVE_SECONDS "'),\n"
                     "%s"
                     "     ) AS setting (name, value)\n"
                     "WHERE value IS NOT NULL",
                     session->more_settings);
    return sql.text;
}

/*
 * The server does not list settings such as app.tenant. Their names are looked for among those that
 * are known, $2, in the script $1, and in every user's function, since a trigger or an operator may
 * lead to any. The role comes last, because it may take away the right to set the others.
 *
 * The second column says whether the script, or a function that it leads to, computes such a name.
 */
enum { PRESENT_SETTINGS, COMPUTES_A_NAME };
static const char present_settings_query[] =
    "WITH RECURSIVE body (name, text) AS NOT MATERIALIZED (\n"
    "    SELECT proname, concat(prosrc, pg_get_function_sqlbody(oid)) FROM pg_proc\n"
    "    WHERE oid >= 16384 AND pronamespace <> 'pg_catalog'::regnamespace AND $1::text <> ''\n"
    "), reached (text) AS (\n"
    "    SELECT $1::text COLLATE \"C\"\n"
    "    UNION SELECT body.text FROM reached, body WHERE body.name = ANY (ARRAY(\n"
    "        SELECT DISTINCT lower(word[1])::name\n"
    "        FROM regexp_matches(reached.text, '(\\w+)\"?\\s*\\(', 'g') AS word))\n"
    "), named (name) AS (\n"
    "    SELECT name FROM pg_settings\n"
    "    WHERE source = 'session' AND NOT starts_with(name, 'transaction_')\n"
    "    UNION SELECT replace(found[1], '\"', '')\n"
    "    FROM (SELECT $1 UNION ALL SELECT text FROM body WHERE text ILIKE '%set%') AS code "
    "(text),\n"
    "         regexp_matches(text, '\\mset(?:_config\\s*\\(|\\s+session|\\s)\\s*[''\"]*"
    "(\\w+\"?\\.[\\w.\"]+)', 'gi') AS found\n"
    "    WHERE coalesce(pg_settings_get_flags(replace(found[1], '\"', '')) @> '{NO_SHOW_ALL}', "
    "true)\n"
    "    UNION SELECT 'session_authorization' FROM reached WHERE text ~* 'session.authorization'\n"
    "    UNION SELECT 'role'\n"
    "    UNION SELECT json_object_keys($2::json)\n"
    ")\n"
    "SELECT json_object_agg(name, value ORDER BY name = 'role', name = 'session_authorization'),\n"
    "       EXISTS (SELECT FROM reached\n"
    "               WHERE text ~* '\\mset_config\\s*\\((?!\\s*''+[\\w.]+''+(::text)?\\s*,)"
    "(?![^;]*,\\s*true\\s*\\))'\n"
    "                  OR text ~* '\\mexecute\\s+(format\\s*\\(\\s*)?''set\\s+(session\\s+)?"
    "[\\w.]*[%'']')\n"
    "FROM named, current_setting(name, true) AS value WHERE value IS NOT NULL";

const ingot_statement *postgres_read_settings(ingot_connection *connection, const char *script)
{
    ingot_scope *scope = connection->scope;
    ingot_statement *query =
        INGOT_MAKE(scope, ingot_statement, .sql = present_settings_query, .flags = POSTGRES_OWN,
                   .rows = INGOT_NEW(scope, ingot_rows));
    INGOT_PUSH(scope, query->parameters, script);
    INGOT_PUSH(scope, query->parameters, postgres_session_of(connection)->model_settings);
    return query;
}

static bool names_a_format(const char *text)
{
    return strcasestr(text, "DateStyle") != NULL ||
           strcasestr(text, "extra_float_digits") != NULL ||
           strcasestr(text, "bytea_output") != NULL;
}

ingot_status postgres_keep_settings(ingot_connection *connection, const ingot_rows *rows)
{
    postgres_session *session = postgres_session_of(connection);
    const char *present = ingot_cell(rows, 0, PRESENT_SETTINGS);
    if (postgres_boolean(rows, 0, COMPUTES_A_NAME)) {
        return postgres_refuse_for_pooler(connection->scope, "a setting whose name is computed",
                                          "name it in the hook, as in SET app.tenant = 'acme'");
    }
    if (!ingot_equal(session->model_settings, present)) {
        session->model_settings = ingot_copy(session->scope, present);
        session->formats_changed |= names_a_format(present);
    }
    return INGOT_OK;
}

/* This bypasses the host, which would apply Ingot's own settings first. */
ingot_status postgres_learn_pool_settings(ingot_connection *connection)
{
    postgres_session *session = postgres_session_of(connection);
    const ingot_statement *query = postgres_read_settings(connection, "");
    INGOT_TRY(postgres_run_pipeline(connection, &(ingot_statements){&query, 1, 0}));
    session->pool_settings =
        ingot_copy(session->scope, ingot_cell(query->rows, 0, PRESENT_SETTINGS));
    return INGOT_OK;
}

static bool starts_with(const char *sql, const char *words)
{
    return strncasecmp(sql, words, strlen(words)) == 0;
}

/* Any script may call a function that sets something, whatever its own text says. */
void postgres_note_statement(postgres_session *session, const ingot_statement *statement)
{
    const char *sql = statement->sql;
    const bool may_set = (statement->flags & (POSTGRES_OWN | INGOT_REUSED)) == 0 &&
                         ((statement->flags & INGOT_SCRIPT) != 0 ||
                          (starts_with(sql, "SET ") && !starts_with(sql, "SET LOCAL ")) ||
                          strcasestr(sql, "set_config") != NULL);
    if (may_set) {
        session->settings_changed = true;
        session->formats_changed |= names_a_format(sql);
    }
}

static void add_assignments(ingot_scope *scope, ingot_statements *statements, const char *json,
                            bool local)
{
    if (json != NULL) {
        postgres_add_own(scope, statements,
                         ingot_sql(scope,
                                   "SELECT set_config(key, value, %s) FROM json_each_text(%L)",
                                   local ? "true" : "false", json));
    }
}

/* Ingot's own settings must last as long as the model's. Otherwise the backend's values would be
 * read back in their place, and mistaken for ones that the model had set. */
void postgres_add_settings(ingot_connection *connection, ingot_statements *statements, bool lasting)
{
    ingot_scope *scope = connection->scope;
    const postgres_session *session = postgres_session_of(connection);
    postgres_add_own(scope, statements,
                     lasting ? postgres_settings_query(scope, connection, "false")
                             : session->settings);
    add_assignments(scope, statements, session->model_settings, !lasting);
}

/* Deferred triggers have yet to run, so the transaction gets its role back. */
void postgres_add_lease_check(ingot_connection *connection, ingot_statements *statements)
{
    ingot_scope *scope = connection->scope;
    const postgres_session *session = postgres_session_of(connection);
    const bool may_differ = session->settings_changed || session->model_settings != NULL;
    if (session->lease_check == NULL || !may_differ) {
        postgres_add_own(scope, statements, session->lease_check);
        return;
    }
    postgres_add_own(scope, statements,
                     "SELECT set_config('ingot.user', session_user, true),\n"
                     "       set_config('ingot.role', current_setting('role'), true),\n"
                     "       set_config('session_authorization', NULL, true),\n"
                     "       set_config('role', NULL, true)");
    postgres_add_own(scope, statements, session->lease_check);
    postgres_add_own(
        scope, statements,
        "SELECT set_config('session_authorization', current_setting('ingot.user'), true),\n"
        "       set_config('role', current_setting('ingot.role'), true)");
}

/* RESET ALL does not reset the session's user or its role. */
static const char *const resets[] = {"RESET SESSION AUTHORIZATION", "RESET ROLE", "RESET ALL"};

void postgres_add_unsetting(ingot_connection *connection, ingot_statements *statements)
{
    for (size_t i = 0; i < INGOT_COUNT(resets); i++) {
        postgres_add_own(connection->scope, statements, resets[i]);
    }
    add_assignments(connection->scope, statements, postgres_session_of(connection)->pool_settings,
                    false);
    postgres_add_settings(connection, statements, false);
}

/* Deferred triggers have yet to run, so the transaction gets its settings back. */
void postgres_add_clean_up(ingot_connection *connection, ingot_statements *statements)
{
    postgres_session *session = postgres_session_of(connection);
    if (session->pooled && session->settings_changed) {
        session->settings_changed = false;
        postgres_add_own(connection->scope, statements, "DISCARD TEMP");
        postgres_add_unsetting(connection, statements);
    }
}

/* The reset is sent at once. If it stayed in the queue, a later statement's failure would undo
 * it. */
ingot_status postgres_reset_settings(ingot_connection *connection)
{
    postgres_session *session = postgres_session_of(connection);
    const bool resets_session = session->settings_changed && !session->pooled;
    session->model_settings = NULL;
    session->formats_changed = false;
    session->settings_changed = false;
    if (!resets_session) {
        return INGOT_OK;
    }
    for (size_t i = 0; i < INGOT_COUNT(resets); i++) {
        ingot_queue(connection, resets[i]);
    }
    postgres_queue_own(connection, session->settings);
    return ingot_flush(connection);
}
