/*
 * Adapters that write the SQL which the host gives them to the file named by SQL_RECORD.
 *
 * recorded_postgres and recorded_duckdb are the built-in ones otherwise. "odd" has a made-up
 * dialect that differs from PostgreSQL's in everything. DuckDB runs it, once its quoting is
 * translated.
 */
#include <dlfcn.h>
#include <ingot/plugin.h>
#include <stdio.h>
#include <stdlib.h>

static const ingot_dialect odd_dialect = {
    .size = sizeof odd_dialect,
    .flags = INGOT_BACKTICK_NAMES | INGOT_BACKSLASH_ESCAPES | INGOT_NO_ESCAPE_STRINGS |
             INGOT_NO_DOLLAR_QUOTES | INGOT_FINITE_TIMES,
    .text = "STRING",
    .varchar = "STRING",
    .double_precision = "FLOAT8",
    .numeric = "DEC",
    .time = "TIME WITHOUT TIME ZONE",
    .timestamp = "DATETIME",
    .timestamp_tz = "TIMESTAMPTZ",
    .bytes = "BLOB",
    .uuid = "GUID",
    .list = "{1} ARRAY",
    .count_where = "COUNT(CASE WHEN {1} THEN 1 END)",
    .is_true = "ifnull({1}, FALSE)",
    .is_not_true = "(NOT ifnull({1}, FALSE))",
    .greatest = "list_max([{*}])",
    .least = "list_min([{*}])",
    .literal = "CAST({1} AS {2})",
    .row = "({*}, 0)",
    .ltrim = "trim(LEADING {2} FROM {1})",
    .rtrim = "trim(TRAILING {2} FROM {1})",
    .split_part = "ifnull(string_split({1}, {2})[{3}], '')",
    .padded = "({1})",
    .is_listed = "list_contains(string_split({2}, ' '), {1})",
    .md5 = "substr(sha256({1}), 1, 32)",
    .values_text = "CAST([{*}] AS STRING)",
    .row_text = "CAST({1} AS STRING)",
    .instant = "CAST({1} AS TIMESTAMPTZ)",
    .from_utc = "timezone('UTC', {1})",
    .utc_offset = "timezone(to_timestamp({1}))",
    .date_trunc = "datetrunc({1}, {2})",
    .add_time = "({1} + to_{3}s(CAST({2} AS INTEGER)))",
    .shift_time = "({1} + to_months({2}) + to_days({3}) + to_microseconds({4}))",
    .move_back = "({1} - to_microseconds(datediff('microsecond', {3}, {2})))",
    .days_between = "datediff('day', {2}, {1})",
    .epoch = "epoch({1})",
    .materialized = "AS",
    .page = "OFFSET {2} LIMIT {1}",
    .series = "range({1}, {2} + 1, {3}) AS series ({4})",
    .elements = "(SELECT unlist({2}) AS {2} FROM {1} AS lists) AS elements",
};

typedef struct recorder {
    ingot_adapter public;
    const ingot_adapter *built_in;
} recorder;

static recorder recorders[3];
static const ingot_connection_services *host_services;
static _Thread_local int depth; /* of calls into the built-in adapter, whose SQL is its own */

static void record(const char *label, const char *sql)
{
    const char *path = getenv("SQL_RECORD");
    FILE *file = path != NULL && sql != NULL && depth == 0 ? fopen(path, "a") : NULL;
    if (file != NULL) {
        fprintf(file, "-- %s\n%s;\n\n", label, sql);
        fclose(file);
    }
}

static const ingot_adapter *built_in(const ingot_connection *connection)
{
    const recorder *found = recorders;
    while (!ingot_equal(found->public.name, connection->engine->name)) {
        found++;
    }
    return found->built_in;
}

/* The built-in adapter puts pieces of the host's SQL into its own, so the text may hold both ways
 * of quoting. Its SQL for the records has no such piece, and their JSON has backslashes. */
static const char *translate(const ingot_connection *connection, const char *sql)
{
    if (connection->engine->sql_dialect != &odd_dialect || strstr(sql, "ingot_state") != NULL) {
        return sql;
    }
    ingot_buffer plain = ingot_new_buffer(connection->scope);
    char quote = '\0';
    for (const char *at = sql; *at != '\0'; at++) {
        const bool escapes = (quote == '\'' && at[0] == '\\' && (at[1] == '\'' || at[1] == '\\')) ||
                             (quote == '`' && at[0] == '`' && at[1] == '`');
        at += escapes;
        const bool delimits =
            !escapes && (quote == '\0' ? strchr("'\"`", *at) != NULL : *at == quote);
        const bool doubles = (escapes && *at == '\'') || (quote == '`' && *at == '"');
        ingot_append_bytes(&plain, at, doubles);
        ingot_append_bytes(&plain, delimits && *at == '`' ? "\"" : at, 1);
        quote = (char)(!delimits ? quote : quote == '\0' ? *at : '\0');
    }
    return plain.text;
}

static void enter(ingot_connection *connection)
{
    /* The host must have made the scope follow this adapter, whichever other it is using too. */
    if (ingot_use_dialect(connection->scope, NULL) != connection->engine->sql_dialect) {
        abort();
    }
    depth++;
}

static ingot_status leave(ingot_connection *connection, ingot_status status)
{
    depth--;
    ingot_use_dialect(connection->scope, connection->engine->sql_dialect);
    return status;
}

#define CALL(name, ...)                                                                            \
    (enter(connection), leave(connection, built_in(connection)->name(connection, ##__VA_ARGS__)))

static ingot_rows *queue(ingot_connection *connection, const char *sql,
                         const ingot_names *parameters, uint32_t flags, bool wants_rows)
{
    record("run", sql);
    return host_services->queue(connection, sql, parameters, flags, wants_rows);
}

static ingot_status open_session(ingot_connection *connection)
{
    static ingot_connection_services recording;
    if (connection->services->queue != queue) {
        host_services = connection->services;
        recording = *host_services;
        recording.queue = queue;
        connection->services = &recording;
    }
    return CALL(connect);
}

static ingot_status execute(ingot_connection *connection, const ingot_statements *statements)
{
    ingot_statements plain = {0};
    for (size_t i = 0; i < statements->count; i++) {
        ingot_statement *copy =
            INGOT_CLONE(connection->scope, ingot_statement, statements->items[i]);
        copy->sql = translate(connection, copy->sql);
        INGOT_PUSH(connection->scope, plain, copy);
    }
    return CALL(execute, &plain);
}

static ingot_status describe(ingot_connection *connection, const char *query,
                             ingot_columns *columns)
{
    query = translate(connection, query);
    return CALL(describe, query, columns);
}

static ingot_status resolve(ingot_connection *connection, const char *sql,
                            ingot_relation **relation)
{
    sql = translate(connection, sql);
    return CALL(resolve, sql, relation);
}

/* The built-in adapter may have named the relation anew, in its own way. */
static ingot_status requote(ingot_connection *connection, ingot_relation *made, ingot_status status)
{
    if (connection->engine->sql_dialect == &odd_dialect) {
        made->sql = ingot_new_relation(connection->scope, made->schema, made->name)->sql;
    }
    return status;
}

static ingot_status stage(ingot_connection *connection, ingot_staging *staging,
                          const ingot_rows **result)
{
    record("stage", staging->query);
    staging->query = translate(connection, staging->query);
    return requote(connection, staging->relation, CALL(stage, staging, result));
}

static ingot_status import_rows(ingot_connection *connection, ingot_staging *staging)
{
    return requote(connection, staging->relation, CALL(import_rows, staging));
}

static ingot_status export_rows(ingot_connection *connection, const char *query,
                                struct ArrowArrayStream *stream)
{
    record("export", query);
    query = translate(connection, query);
    return CALL(export_rows, query, stream);
}

static ingot_status write_rows(ingot_connection *connection, const ingot_dml *dml,
                               const ingot_rows **result)
{
    record("write from", dml->source != NULL ? dml->source->query : NULL);
    record("match", dml->match);
    record("differs", dml->differs);
    record("filter", dml->filter);
    return CALL(write, dml, result);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in brackets. */
#define PASS0(name)                                                                                \
    static ingot_status pass_##name(ingot_connection *connection)                                  \
    {                                                                                              \
        return CALL(name);                                                                         \
    }
#define PASS1(name, A)                                                                             \
    static ingot_status pass_##name(ingot_connection *connection, A a)                             \
    {                                                                                              \
        return CALL(name, a);                                                                      \
    }
#define PASS2(name, A, B)                                                                          \
    static ingot_status pass_##name(ingot_connection *connection, A a, B b)                        \
    {                                                                                              \
        return CALL(name, a, b);                                                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define PASSED(X0, X1, X2)                                                                         \
    X0(commit)                                                                                     \
    X0(rollback)                                                                                   \
    X0(release)                                                                                    \
    X1(begin, uint32_t)                                                                            \
    X1(open_state, bool)                                                                           \
    X1(write_record, const ingot_record *)                                                         \
    X1(claim, ingot_claim *)                                                                       \
    X1(ensure_schema, const char *)                                                                \
    X1(prepare, ingot_publication *)                                                               \
    X1(publish, ingot_publication *)                                                               \
    X1(alter, const ingot_alteration *)                                                            \
    X1(drop, const ingot_relation *)                                                               \
    X1(inspect, const ingot_relations *)                                                           \
    X1(list_transactions, ingot_value **)                                                          \
    X2(list_dependents, const ingot_relation *, ingot_relations *)                                 \
    X2(fit, const ingot_relation *, const ingot_fittings *)                                        \
    X2(may_discard, const ingot_relation *, bool *)                                                \
    X2(parse, const char *, ingot_value **)

PASSED(PASS0, PASS1, PASS2)

static ingot_status read_records(ingot_connection *connection, const char *kind,
                                 const ingot_relation *destination, ingot_records *records)
{
    return CALL(read_records, kind, destination, records);
}

static const ingot_adapter *find_built_in(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.so", BUILT_INS, name);
    void *library = dlopen(path, RTLD_NOW);
    void *symbol = library != NULL ? dlsym(library, INGOT_PLUGIN_SYMBOL) : NULL;
    if (symbol == NULL) {
        abort();
    }
    const ingot_adapter *const *adapter = ((const ingot_plugin *(*)(void))symbol)()->adapters;
    while (!ingot_equal((*adapter)->name, name)) {
        adapter++;
    }
    return *adapter;
}

#define REPLACE(name, ...) made->name = made->name != NULL ? pass_##name : NULL;

static ingot_adapter *make_recorder(recorder *self, const char *name, const char *engine)
{
    self->built_in = find_built_in(engine);
    ingot_adapter *made = memcpy(&self->public, self->built_in, sizeof *made);
    made->name = name;
    made->connect = open_session;
    made->execute = execute;
    made->read_records = read_records;
    made->describe = describe;
    made->resolve = resolve;
    made->stage = stage;
    made->import_rows = import_rows;
    made->export_rows = export_rows;
    made->write = write_rows;
    PASSED(REPLACE, REPLACE, REPLACE)
    return made;
}

const ingot_plugin *ingot_plugin_descriptor(void)
{
    static const ingot_adapter *adapters[INGOT_COUNT(recorders) + 1];
    static const ingot_plugin descriptor = {.size = sizeof descriptor,
                                            .abi_major = INGOT_ABI_MAJOR,
                                            .abi_minor = INGOT_ABI_MINOR,
                                            .name = "dialects",
                                            .adapters = adapters};
    if (adapters[0] == NULL) {
        ingot_adapter *odd = make_recorder(&recorders[0], "odd", "duckdb");
        odd->sql_dialect = &odd_dialect;
        odd->parse = NULL;
        adapters[0] = odd;
        adapters[1] = make_recorder(&recorders[1], "recorded_postgres", "postgres");
        adapters[2] = make_recorder(&recorders[2], "recorded_duckdb", "duckdb");
    }
    return &descriptor;
}
