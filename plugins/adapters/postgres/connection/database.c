/* Turns a connection's options into libpq's parameters, and keeps its passwords out of sight. */
#include "connection/connection.h"
#include "server/server.h"
#include "wire/settings.h"

#include <stdlib.h>

/* libpq would look for these from the working directory. */
static void anchor_files(ingot_scope *scope, postgres_database *database, const char *directory)
{
    const char *words[] = {"passfile", "sslcert",   "sslkey",        "sslrootcert",
                           "sslcrl",   "sslcrldir", "sslkeylogfile", "servicefile"};
    const ingot_names files = {words, INGOT_COUNT(words), 0};
    for (size_t i = 0; i < database->keywords.count; i++) {
        const char *keyword = database->keywords.items[i];
        const char *value = database->values.items[i];
        /* "system" names the system's authorities, and "engine:key" a key in an OpenSSL engine. */
        const bool is_no_file =
            (ingot_equal(keyword, "sslrootcert") && ingot_equal(value, "system")) ||
            (ingot_equal(keyword, "sslkey") && strchr(value, ':') != NULL);
        if (ingot_contains(&files, keyword) && value[0] != '/' && value[0] != '\0' && !is_no_file) {
            database->values.items[i] = ingot_format(scope, "%s/%s", directory, value);
        }
    }
}

static void set_parameter(ingot_scope *scope, postgres_database *database, const char *keyword,
                          const char *value)
{
    if (ingot_equal(keyword, "password") || ingot_equal(keyword, "sslpassword")) {
        ingot_conceal(scope, value);
    }
    INGOT_PUSH(scope, database->keywords, ingot_copy(scope, keyword));
    INGOT_PUSH(scope, database->values, ingot_copy(scope, value));
}

/* A password with a bare "/", "?" or "@" still parses, but spills into the parts that follow it,
 * and libpq would quote those in its errors. */
static bool holds_spilled_password(const PQconninfoOption *option)
{
    if (ingot_equal(option->keyword, "port")) {
        return option->val[strspn(option->val, "0123456789,")] != '\0';
    }
    if (ingot_equal(option->keyword, "host") || ingot_equal(option->keyword, "dbname")) {
        return strrchr(option->val, '@') != NULL && strrchr(option->val, '@') != option->val &&
               option->val[0] != '/';
    }
    return false;
}

/* The error neither quotes nor points at the URL: any part of a bad one may be the password. */
static ingot_status set_url(ingot_scope *scope, postgres_database *database, const char *url)
{
    PQconninfoOption *parsed = PQconninfoParse(url, NULL);
    bool valid = parsed != NULL;
    for (const PQconninfoOption *option = parsed; valid && option->keyword != NULL; option++) {
        if (option->val != NULL) {
            valid = !holds_spilled_password(option);
            set_parameter(scope, database, option->keyword, option->val);
        }
    }
    PQconninfoFree(parsed);
    if (!valid) {
        ingot_fail(scope, "invalid_url", "the connection's url is not a valid PostgreSQL URL");
        return ingot_hint(scope, "write postgresql://user:password@host:port/database, with any of "
                                 "@ / ? %% inside a part percent-encoded");
    }
    return INGOT_OK;
}

static ingot_names known_keywords(ingot_scope *scope)
{
    ingot_names keywords = {0};
    PQconninfoOption *options = PQconninfoParse("", NULL);
    for (const PQconninfoOption *option = options; option != NULL && option->keyword != NULL;
         option++) {
        INGOT_PUSH(scope, keywords, ingot_copy(scope, option->keyword));
    }
    PQconninfoFree(options);
    INGOT_PUSH(scope, keywords, "url");
    INGOT_PUSH(scope, keywords, "adapter");
    return keywords;
}

static ingot_status set_options(ingot_scope *scope, postgres_database *database,
                                const ingot_value *options)
{
    const ingot_names keywords = known_keywords(scope);
    const char *url = ingot_get_text(options, "url", NULL);
    if (url != NULL) {
        INGOT_TRY(set_url(scope, database, url));
    }
    for (size_t i = 0; i < options->items.count; i++) {
        const ingot_value *option = options->items.items[i];
        if (!ingot_contains(&keywords, option->key)) {
            ingot_fail_at(scope, option->key_place, "unknown_key",
                          "unknown key \"%s\" for a PostgreSQL connection", option->key);
            ingot_hint(scope, "use `url` or libpq's keywords, such as host, port, dbname and user");
            return ingot_suggest(scope, option->key, &keywords);
        }
        if (option->text == NULL) {
            return ingot_fail_at(scope, option->place, "invalid_option",
                                 "\"%s\" takes a single value", option->key);
        }
        if (!ingot_equal(option->key, "url") && !ingot_equal(option->key, "adapter")) {
            set_parameter(scope, database, option->key, option->text);
        }
    }
    return INGOT_OK;
}

ingot_status postgres_open(ingot_scope *scope, const ingot_settings *settings,
                           const ingot_value *options, void **database)
{
    postgres_database *opened = INGOT_NEW(scope, postgres_database);
    const char *password = getenv("PGPASSWORD");
    if (password != NULL) {
        ingot_conceal(scope, password);
    }
    /* libpq reads the first `dbname` alone as a connection string, which is the only place where an
     * empty value overrides the environment. Nothing there may lead away from the private server.
     */
    set_parameter(scope, opened, "dbname",
                  options == NULL ? "hostaddr='' options=''" : "fallback_application_name=ingot");
    set_parameter(scope, opened, "fallback_application_name", "ingot");
    if (getenv("PGCONNECT_TIMEOUT") == NULL) {
        set_parameter(scope, opened, "connect_timeout", "15");
    }
    set_parameter(scope, opened, "keepalives_idle", POSTGRES_KEEPALIVE_SECONDS);
    set_parameter(scope, opened, "keepalives_interval", POSTGRES_KEEPALIVE_SECONDS);
    if (options == NULL) {
        INGOT_TRY(postgres_server_acquire(scope, settings, &options));
    }
    INGOT_TRY(set_options(scope, opened, options));
    anchor_files(scope, opened, settings->project_directory);
    set_parameter(scope, opened, "client_encoding", "UTF8");
    set_parameter(scope, opened, NULL, NULL);
    *database = opened;
    return INGOT_OK;
}

/* Everything that `open` acquired, including the private server, is released with its scope. */
void postgres_close(void *database)
{
    (void)database;
}
