/* Requests about any relation, which Python names by SQL text: those behind ctx.adapter. */
#include "request.h"

/* What one of an adapter's changes is given, inside the transaction that the host opens for it. */
typedef struct change {
    const ingot_relation *relation;
    const ingot_relation *target;
    ingot_publication *publication;
    const char *schema;
    ingot_step step;
} change;

ingot_value *columns_to_value(ingot_scope *scope, const ingot_columns *columns)
{
    ingot_value *sequence = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < columns->count; i++) {
        ingot_value *column = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, column, "name", columns->items[i]->name);
        ingot_put(scope, column, "type", ingot_new_text(scope, columns->items[i]->type));
        ingot_put(scope, column, "nullable",
                  ingot_new_boolean(scope, !columns->items[i]->not_null));
        INGOT_PUSH(scope, sequence->items, column);
    }
    return sequence;
}

static ingot_columns columns_from_value(ingot_scope *scope, const ingot_value *sequence)
{
    ingot_columns columns = {0};
    for (size_t i = 0; sequence != NULL && i < sequence->items.count; i++) {
        const ingot_value *column = sequence->items.items[i];
        INGOT_PUSH(scope, columns,
                   INGOT_MAKE(scope, ingot_column, .name = ingot_get_text(column, "name", ""),
                              .type = ingot_get_text(column, "type", "")));
    }
    return columns;
}

ingot_value *relation_to_value(ingot_scope *scope, const ingot_relation *relation)
{
    if (relation == NULL || relation->kind == INGOT_ABSENT) {
        return NULL;
    }
    ingot_value *value = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, value, "schema", relation->schema);
    ingot_put_text(scope, value, "name", relation->name);
    ingot_put_text(scope, value, "sql", relation->sql);
    ingot_put_text(scope, value, "kind",
                   relation->kind == INGOT_TABLE         ? "table"
                   : relation->kind == INGOT_VIEW        ? "view"
                   : relation->kind == INGOT_NATIVE_VIEW ? "materialized_view"
                                                         : "other");
    ingot_put(scope, value, "columns", columns_to_value(scope, &relation->columns));
    return value;
}

static bool is_destination(const ingot_ctx *ctx, const ingot_relation *relation)
{
    return ingot_equal(relation->schema, ctx->destination->schema) &&
           ingot_equal(relation->name, ctx->destination->name);
}

ingot_status request_inspect(const request *call, const char *key, const ingot_relation **relation)
{
    const ingot_relation named = {
        .size = sizeof named, .sql = ingot_get_text(call->arguments, key, ""), .rows = -1};
    const bool is_own = ingot_equal(named.sql, call->ctx->destination->sql);
    return ingot_inspect(call->ctx, is_own ? call->ctx->destination : &named, relation);
}

static ingot_status inspect_present(const request *call, const char *key,
                                    const ingot_relation **relation)
{
    INGOT_TRY(request_inspect(call, key, relation));
    if ((*relation)->kind == INGOT_ABSENT) {
        return ingot_fail(call->ctx->scope, "unknown_relation", "relation %s does not exist",
                          ingot_get_text(call->arguments, key, ""));
    }
    return INGOT_OK;
}

ingot_status request_relation(const request *call, const char *key, const ingot_relation **relation)
{
    *relation = ingot_map_get(call->ctx->scope, call->staged->by_name,
                              ingot_get_text(call->arguments, key, ""));
    return *relation != NULL ? INGOT_OK : inspect_present(call, key, relation);
}

static ingot_status inspect(request *call)
{
    const ingot_relation *relation = NULL;
    INGOT_TRY(request_inspect(call, "relation", &relation));
    call->value = relation_to_value(call->ctx->scope, relation);
    return INGOT_OK;
}

static ingot_status describe(request *call)
{
    ingot_connection *connection = call->ctx->adapter;
    ingot_columns columns = {0};
    INGOT_TRY(connection->engine->describe(connection, ingot_get_text(call->arguments, "sql", ""),
                                           &columns));
    call->value = columns_to_value(call->ctx->scope, &columns);
    return INGOT_OK;
}

static ingot_status has_dependents(request *call)
{
    ingot_connection *connection = call->ctx->adapter;
    const ingot_relation *relation = NULL;
    ingot_relations views = {0};
    INGOT_TRY(inspect_present(call, "relation", &relation));
    INGOT_TRY(connection->engine->list_dependents(connection, relation, &views));
    call->value = ingot_new_boolean(call->ctx->scope, views.count > 0);
    return INGOT_OK;
}

static ingot_status ensure_schema_step(ingot_ctx *ctx, void *argument)
{
    return ctx->adapter->engine->ensure_schema(ctx->adapter, ((const change *)argument)->schema);
}

static ingot_status ensure_schema(request *call)
{
    change wanted = {.schema = ingot_get_text(call->arguments, "schema", "")};
    return ingot_transact(call->ctx, 0, ensure_schema_step, &wanted);
}

static ingot_status transact(ingot_ctx *ctx, void *argument)
{
    return ingot_transact(ctx, 0, ((const change *)argument)->step, argument);
}

static ingot_status drop_step(ingot_ctx *ctx, void *argument)
{
    const change *wanted = argument;
    if (is_destination(ctx, wanted->relation)) {
        ingot_mark_written(ctx);
    }
    return ctx->adapter->engine->drop(ctx->adapter, wanted->relation);
}

static ingot_status drop(request *call)
{
    ingot_scope *scope = call->ctx->scope;
    const char *name = ingot_get_text(call->arguments, "relation", "");
    change wanted = {.relation = ingot_map_get(scope, call->staged->by_name, name)};
    if (wanted.relation != NULL) {
        ingot_map_put(scope, call->staged->by_name, wanted.relation->sql, NULL);
        return ingot_discard(call->ctx, wanted.relation);
    }
    if (ingot_get_boolean(call->arguments, "if_exists", false)) {
        INGOT_TRY(request_inspect(call, "relation", &wanted.relation));
    } else {
        INGOT_TRY(inspect_present(call, "relation", &wanted.relation));
    }
    if (wanted.relation->kind == INGOT_ABSENT) {
        return INGOT_OK;
    }
    if (ingot_get_boolean(call->arguments, "view", false) && wanted.relation->kind == INGOT_TABLE) {
        return ingot_fail(scope, "invalid_argument", "%s is a table, not a view", name);
    }
    wanted.step = drop_step;
    return ingot_get_boolean(call->arguments, "at_once", false)
               ? transact(call->ctx, &wanted)
               : ingot_change(call->ctx, wanted.relation, transact, &wanted);
}

static ingot_status rename_step(ingot_ctx *ctx, void *argument)
{
    const change *wanted = argument;
    if (is_destination(ctx, wanted->relation) || is_destination(ctx, wanted->target)) {
        ingot_mark_written(ctx);
    }
    return ctx->adapter->engine->rename(ctx->adapter, wanted->relation, wanted->target);
}

/* A new name without a schema keeps the relation's, as in SQL. */
static ingot_status rename_relation(request *call)
{
    ingot_scope *scope = call->ctx->scope;
    change wanted = {0};
    INGOT_TRY(inspect_present(call, "origin", &wanted.relation));
    INGOT_TRY(request_inspect(call, "destination", &wanted.target));
    const char *name = ingot_get_text(call->arguments, "destination", "");
    if (name[ingot_next_token(scope, name).length] == '\0') {
        wanted.target = ingot_new_relation(scope, wanted.relation->schema, wanted.target->name);
    }
    wanted.step = rename_step;
    const ingot_relation *changed =
        is_destination(call->ctx, wanted.relation) ? wanted.relation : wanted.target;
    return ingot_change(call->ctx, changed, transact, &wanted);
}

static ingot_status publish_step(ingot_ctx *ctx, void *argument)
{
    return ctx->adapter->engine->publish(ctx->adapter, ((const change *)argument)->publication);
}

/* Puts a staged relation in the place of one that is not the model's, keeping grants and views. */
static ingot_status publish(request *call)
{
    ingot_ctx *ctx = call->ctx;
    ingot_dependents dependents = {.size = sizeof dependents};
    ingot_publication publication = {.size = sizeof publication,
                                     .copy_grants = true,
                                     .dependents = &dependents,
                                     .header = ingot_new_value(ctx->scope, INGOT_MAPPING)};
    INGOT_TRY(request_relation(call, "relation", &publication.staged));
    INGOT_TRY(request_inspect(call, "destination", &publication.destination));
    if (ctx->adapter->engine->prepare != NULL) {
        INGOT_TRY(ctx->adapter->engine->prepare(ctx->adapter, &publication));
    }
    return ingot_change(ctx, publication.destination, transact,
                        &(change){.publication = &publication, .step = publish_step});
}

static ingot_status names_destination(request *call)
{
    const ingot_relation *relation = NULL;
    INGOT_TRY(request_inspect(call, "relation", &relation));
    call->value = ingot_new_boolean(call->ctx->scope, is_destination(call->ctx, relation));
    return INGOT_OK;
}

/* Answers with the cursor's `mark` in the relation, and SQL for whether a row `is_stray` and
 * `is_ahead`. */
static ingot_status read_mark(request *call)
{
    ingot_ctx *ctx = call->ctx;
    const ingot_relation *relation = NULL;
    const ingot_column *column = NULL;
    const char *mark = NULL;
    INGOT_TRY(inspect_present(call, "relation", &relation));
    INGOT_TRY(ingot_require_column(ctx->scope, &relation->columns,
                                   ingot_get_text(call->arguments, "cursor", ""), "cursor",
                                   INGOT_NOWHERE, &column));
    INGOT_TRY(ingot_read_mark(ctx, relation, column, &mark));
    ingot_value *answer = ingot_new_value(ctx->scope, INGOT_MAPPING);
    ingot_put_text(ctx->scope, answer, "mark", mark);
    ingot_put_text(ctx->scope, answer, "is_stray", ingot_is_stray(ctx, column));
    ingot_put_text(ctx->scope, answer, "is_ahead", ingot_is_ahead(ctx, column));
    call->value = answer;
    return INGOT_OK;
}

static ingot_status write_rows(request *call)
{
    ingot_scope *scope = call->ctx->scope;
    const ingot_value *arguments = call->arguments;
    const char *query = ingot_get_text(arguments, "sql", "");
    ingot_write write = {
        .size = sizeof write,
        .strategy = ingot_is(arguments, "strategy", "merge")    ? INGOT_WRITE_MERGE
                    : ingot_is(arguments, "strategy", "append") ? INGOT_WRITE_APPEND
                                                                : INGOT_WRITE_DELETE_INSERT,
        .source = INGOT_MAKE(scope, ingot_relation, .kind = INGOT_QUERY, .query = query,
                             .sql = ingot_sql(scope, "%Q", query), .rows = -1),
        .columns = ingot_get_names(scope, arguments, "columns"),
        .keys = ingot_get_names(scope, arguments, "keys"),
        .exclude_columns = ingot_get_names(scope, arguments, "exclude_columns"),
        .window = ingot_get_text(arguments, "window", NULL),
        .reread = ingot_get_text(arguments, "reread", NULL),
    };
    int64_t rows = 0;
    call->staged->edited = true;
    INGOT_TRY(inspect_present(call, "destination", &write.target));
    if (ingot_get(arguments, "source") != NULL) {
        INGOT_TRY(request_relation(call, "source", &write.source));
    }
    if (ingot_get_boolean(arguments, "publish", false)) {
        write.schema_policy = INGOT_ADD_COLUMNS | INGOT_WIDEN_COLUMNS;
        return ingot_publish_write(call->ctx, &write, NULL);
    }
    INGOT_TRY(ingot_write_rows(call->ctx, &write, &rows));
    call->value = ingot_new_integer(scope, rows);
    return INGOT_OK;
}

static ingot_status check_unique(request *call)
{
    const ingot_names keys = ingot_get_names(call->ctx->scope, call->arguments, "keys");
    const ingot_relation *relation = NULL;
    INGOT_TRY(request_relation(call, "relation", &relation));
    return ingot_check_unique(call->ctx, relation, &keys);
}

static ingot_status alter(request *call)
{
    ingot_scope *scope = call->ctx->scope;
    ingot_alteration alteration = {
        .size = sizeof alteration,
        .add = columns_from_value(scope, ingot_get(call->arguments, "add")),
        .drop = ingot_get_names(scope, call->arguments, "drop"),
        .retype = columns_from_value(scope, ingot_get(call->arguments, "retype")),
    };
    INGOT_TRY(inspect_present(call, "destination", &alteration.table));
    return ingot_alter(call->ctx, &alteration);
}

const request_handler relation_handlers[] = {
    {"inspect", inspect},
    {"describe", describe},
    {"has_dependents", has_dependents},
    {"names_destination", names_destination},
    {"ensure_schema", ensure_schema},
    {"drop", drop, .lasting = true},
    {"rename", rename_relation},
    {"publish", publish},
    {"read_mark", read_mark},
    {"write", write_rows},
    {"check_unique", check_unique},
    {"alter", alter},
    {NULL},
};
