/*
 * Adapters of ABI 1.0: old_postgres, old_duckdb and old_filesystem. Each is a built-in one without
 * the later operations, and every struct that it makes has the size that it had then.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "shorten.h"

enum { MOST_OPTIONS = 32 };

typedef struct old_adapter {
    const char *name;
    const char *file;
    const ingot_adapter *built_in;
    ingot_option connection_options[MOST_OPTIONS];
    ingot_option header_options[MOST_OPTIONS];
} old_adapter;

static old_adapter olds[] = {
    {"old_postgres", BUILT_INS "/postgres.so"},
    {"old_duckdb", BUILT_INS "/duckdb.so"},
    {"old_filesystem", BUILT_INS "/duckdb.so"},
};

static const ingot_adapter *built_in(const ingot_connection *connection)
{
    const old_adapter *old = olds;
    while (!ingot_equal(old->name, connection->engine->name)) {
        old++;
    }
    return old->built_in;
}

static void shorten_contents(ingot_scope *scope, ingot_relation *relation)
{
    SHORTEN_ITEMS(scope, relation->columns);
    SHORTEN_ITEMS(scope, relation->grants);
}

/* The PostgreSQL adapter keeps more behind the columns of a result, and reads that again. */
static ingot_status execute(ingot_connection *connection, const ingot_statements *statements)
{
    INGOT_TRY(built_in(connection)->execute(connection, statements));
    for (size_t i = 0; i < statements->count; i++) {
        if (statements->items[i]->rows != NULL) {
            SHORTEN_ITEMS(connection->scope, statements->items[i]->rows->columns);
        }
    }
    return INGOT_OK;
}

static ingot_status read_records(ingot_connection *connection, const char *kind,
                                 const ingot_relation *destination, ingot_records *records)
{
    INGOT_TRY(built_in(connection)->read_records(connection, kind, destination, records));
    SHORTEN_ITEMS(connection->scope, *records);
    return INGOT_OK;
}

static ingot_status take_claim(ingot_connection *connection, ingot_claim *claim)
{
    INGOT_TRY(built_in(connection)->claim(connection, claim));
    SHORTEN_ITEMS(connection->scope, claim->records);
    shorten_contents(connection->scope, claim->destination);
    return INGOT_OK;
}

static ingot_status describe(ingot_connection *connection, const char *query,
                             ingot_columns *columns)
{
    INGOT_TRY(built_in(connection)->describe(connection, query, columns));
    SHORTEN_ITEMS(connection->scope, *columns);
    return INGOT_OK;
}

static ingot_status inspect(ingot_connection *connection, const ingot_relations *relations)
{
    INGOT_TRY(built_in(connection)->inspect(connection, relations));
    for (size_t i = 0; i < relations->count; i++) {
        shorten_contents(connection->scope, relations->items[i]);
    }
    return INGOT_OK;
}

static ingot_status resolve(ingot_connection *connection, const char *sql,
                            ingot_relation **relation)
{
    INGOT_TRY(built_in(connection)->resolve(connection, sql, relation));
    *relation = short_relation(connection->scope, *relation);
    return INGOT_OK;
}

static ingot_status list_dependents(ingot_connection *connection, const ingot_relation *relation,
                                    ingot_relations *views)
{
    INGOT_TRY(built_in(connection)->list_dependents(connection, relation, views));
    SHORTEN_ITEMS(connection->scope, *views);
    return INGOT_OK;
}

static ingot_status bind_query(ingot_connection *connection, const char *query,
                               ingot_binding *binding)
{
    ingot_scope *scope = connection->scope;
    INGOT_TRY(built_in(connection)->capture->bind(connection, query, binding));
    SHORTEN_ITEMS(scope, binding->columns);
    for (size_t i = 0; i < binding->dependencies.count; i++) {
        ingot_dependency *own = shorten_struct(scope, binding->dependencies.items[i], sizeof *own);
        own->relation = short_relation(scope, own->relation);
        binding->dependencies.items[i] = own;
    }
    return INGOT_OK;
}

static ingot_status list_logs(ingot_connection *connection, const ingot_relation *view,
                              ingot_change_logs *logs)
{
    INGOT_TRY(built_in(connection)->capture->list(connection, view, logs));
    SHORTEN_ITEMS(connection->scope, *logs);
    for (size_t i = 0; i < logs->count; i++) {
        logs->items[i]->view = short_relation(connection->scope, logs->items[i]->view);
        logs->items[i]->table = short_relation(connection->scope, logs->items[i]->table);
    }
    return INGOT_OK;
}

/* Loading */

static void *must(void *pointer)
{
    if (pointer == NULL) {
        abort();
    }
    return pointer;
}

/* A copy that lasts as long as the process. */
static void *keep_short(const void *original, size_t size)
{
    size_t *copy = memcpy(must(malloc(size)), original, size);
    *copy = size;
    return copy;
}

static const ingot_option *shorten_options(const ingot_option *table, ingot_option *copies)
{
    const char *entry = (const char *)table;
    for (size_t i = 0; table != NULL && ((const ingot_option *)entry)->name != NULL; i++) {
        must(i + 1 < MOST_OPTIONS ? copies : NULL);
        memcpy(&copies[i], entry, sizeof copies[i]);
        entry += copies[i].size;
        copies[i].size = copies[i + 1].size = sizeof copies[i];
    }
    return table != NULL ? copies : NULL;
}

static const ingot_adapter *find_built_in(const old_adapter *old)
{
    const ingot_plugin *(*descriptor)(void) = (const ingot_plugin *(*)(void))must(
        dlsym(must(dlopen(old->file, RTLD_NOW)), INGOT_PLUGIN_SYMBOL));
    const ingot_adapter *const *adapter = descriptor()->adapters;
    while (!ingot_equal((*adapter)->name, old->name + strlen("old_"))) {
        adapter++;
    }
    return *adapter;
}

static const ingot_adapter *make_adapter(old_adapter *old)
{
    old->built_in = find_built_in(old);
    ingot_adapter *made = keep_short(old->built_in, sizeof *made);
    made->name = old->name;
    made->connection_options = shorten_options(made->connection_options, old->connection_options);
    made->header_options = shorten_options(made->header_options, old->header_options);
    made->execute = ingot_equal(old->name, "old_postgres") ? made->execute : execute;
    made->read_records = read_records;
    made->claim = take_claim;
    made->describe = describe;
    made->inspect = inspect;
    made->resolve = resolve;
    made->list_dependents = list_dependents;
    if (made->capture != NULL) {
        ingot_capture *capture = keep_short(made->capture, sizeof *capture);
        capture->bind = bind_query;
        capture->list = list_logs;
        made->capture = capture;
    }
    return made;
}

static const ingot_adapter *adapters[INGOT_COUNT(olds) + 1];

const ingot_plugin *ingot_plugin_descriptor(void)
{
    static const ingot_plugin descriptor = {.size = sizeof descriptor,
                                            .abi_major = INGOT_ABI_MAJOR,
                                            .abi_minor = INGOT_ABI_MINOR,
                                            .name = "old_adapters",
                                            .adapters = adapters};
    for (size_t i = 0; i < INGOT_COUNT(olds); i++) {
        adapters[i] = adapters[i] != NULL ? adapters[i] : make_adapter(&olds[i]);
    }
    return &descriptor;
}
