/* old_by_adapter: a table that is built with the adapter's operations, as a plugin may call them.
 */
#include "calls.h"

static ingot_relation *beside(ingot_ctx *ctx, const char *suffix)
{
    const char *name = ingot_format(ctx->scope, "%s_%s", ctx->destination->name, suffix);
    return ingot_new_relation(ctx->scope, ctx->destination->schema, name);
}

static ingot_status inspect(ingot_ctx *ctx, ingot_relation **relation)
{
    ingot_relation *named = ingot_new_relation(ctx->scope, (*relation)->schema, (*relation)->name);
    INGOT_TRY(ctx->adapter->engine->inspect(ctx->adapter, &(ingot_relations){&named, 1, 0}));
    *relation = OWN(named);
    return INGOT_OK;
}

/* The table gets its last column and its rows only after it was staged. */
static ingot_status fill(ingot_ctx *ctx, ingot_relation **table)
{
    ingot_scope *scope = ctx->scope;
    ingot_connection *connection = ctx->adapter;
    const ingot_adapter *engine = connection->engine;
    const ingot_rows *result = NULL;
    ingot_relation *source = INGOT_MAKE(scope, ingot_relation, .kind = INGOT_QUERY, .rows = -1,
                                        .query = ctx->sql, .sql = ingot_sql(scope, "%Q", ctx->sql));
    ingot_alteration *alteration =
        INGOT_MAKE(scope, ingot_alteration, .dependents = INGOT_MAKE(scope, ingot_dependents));
    INGOT_TRY(engine->describe(connection, ctx->sql, &source->columns));
    SHORTEN_ITEMS(scope, source->columns);
    const ingot_column *label = ingot_find_column(&source->columns, "label");
    EXPECT(ingot_equal(engine->widen(scope, label, label), label->type));

    INGOT_TRY(inspect(ctx, table));
    alteration->table = *table;
    INGOT_PUSH(scope, alteration->add, label);
    INGOT_TRY(engine->alter(connection, alteration));
    INGOT_TRY(inspect(ctx, table));
    EXPECT(*table != NULL);
    const ingot_names names = ingot_column_names(scope, &(*table)->columns);
    INGOT_TRY(engine->write(
        connection,
        INGOT_MAKE(scope, ingot_dml, .kind = INGOT_MERGE, .target = *table, .source = source,
                   .columns = names, .update_columns = one_name(ctx, "step"),
                   .keys = one_name(ctx, "label"), .differs = "TRUE",
                   .match = engine->match_nulls(scope, label, "target.label", "source.label")),
        &result));
    INGOT_TRY(ingot_flush(connection));
    SERVICE(count_rows)(ctx, result->affected);
    SERVICE(mark_written)(ctx);
    return INGOT_OK;
}

static ingot_status stage(ingot_ctx *ctx, ingot_relation **staged)
{
    ingot_scope *scope = ctx->scope;
    const ingot_adapter *engine = ctx->adapter->engine;
    const ingot_rows *result = NULL;
    ingot_relation *destination = OWN(ctx->destination);
    INGOT_TRY(inspect(ctx, &destination));
    ingot_staging *staging =
        INGOT_MAKE(scope, ingot_staging, .relation = beside(ctx, "first"),
                   .query = ingot_sql(scope, "SELECT id, step FROM %Q AS q WHERE FALSE", ctx->sql),
                   .destination = destination, .header = ctx->options);
    INGOT_TRY(engine->stage(ctx->adapter, staging, &result));
    EXPECT(staging->relation->kind == INGOT_TABLE);
    *staged = beside(ctx, "second");
    INGOT_TRY(engine->rename(ctx->adapter, staging->relation, *staged));
    INGOT_TRY(engine->drop(ctx->adapter, staging->relation));
    return fill(ctx, staged);
}

static ingot_status fit(ingot_ctx *ctx)
{
    ingot_scope *scope = ctx->scope;
    ingot_relation *table = OWN(ctx->destination);
    ingot_fittings *fittings = INGOT_MAKE(scope, ingot_fittings, .comment = "by hand");
    const char *reader = ingot_get_text(ctx->options, "reader", NULL);
    INGOT_TRY(inspect(ctx, &table));
    INGOT_PUSH(scope, fittings->column_comments,
               INGOT_MAKE(scope, ingot_column, .name = "id", .comment = "the key"));
    if (reader != NULL) {
        fittings->revoke = table->grants;
        INGOT_PUSH(scope, fittings->grant,
                   INGOT_MAKE(scope, ingot_grant, .privilege = "select", .role = reader));
    }
    return ctx->adapter->engine->fit(ctx->adapter, table, fittings);
}

static ingot_status publish(ingot_ctx *ctx, const ingot_relation *staged)
{
    ingot_scope *scope = ctx->scope;
    const ingot_adapter *engine = ctx->adapter->engine;
    ingot_publication *publication =
        INGOT_MAKE(scope, ingot_publication, .destination = OWN(ctx->destination), .staged = staged,
                   .copy_grants = true, .keep_object = ctx->existing != NULL,
                   .dependents = INGOT_MAKE(scope, ingot_dependents), .header = ctx->options);
    if (ctx->existing == NULL) {
        INGOT_PUSH(scope, publication->indexes,
                   INGOT_MAKE(scope, ingot_index, .name = "by_id", .columns = one_name(ctx, "id")));
    }
    if (engine->prepare != NULL) {
        INGOT_TRY(engine->prepare(ctx->adapter, publication));
    }
    INGOT_TRY(SERVICE(begin)(ctx, INGOT_PUBLISH));
    INGOT_TRY(engine->publish(ctx->adapter, publication));
    INGOT_TRY(fit(ctx));
    return SERVICE(commit)(ctx);
}

static ingot_status define_function(ingot_ctx *ctx)
{
    ingot_scope *scope = ctx->scope;
    ingot_function *function = INGOT_MAKE(scope, ingot_function, .name = beside(ctx, "next"),
                                          .returns = "INTEGER", .expression = "n + 1");
    INGOT_PUSH(scope, function->arguments,
               INGOT_MAKE(scope, ingot_column, .name = "n", .type = "INTEGER"));
    return ctx->adapter->engine->define_function(ctx->adapter, function);
}

/* The query calls a function, of which later releases tell more in the binding. */
static ingot_status bind_query(ingot_ctx *ctx)
{
    const ingot_capture *capture = ctx->adapter->engine->capture;
    ingot_binding *binding = INGOT_MAKE(ctx->scope, ingot_binding);
    if (capture == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(capture->bind(ctx->adapter,
                            ingot_sql(ctx->scope, "SELECT %s(id) AS id FROM %s",
                                      beside(ctx, "next")->sql, ctx->destination->sql),
                            binding));
    EXPECT(binding->size == sizeof *binding && binding->dependencies.count == 1);
    return INGOT_OK;
}

ingot_status materialize_by_adapter(ingot_ctx *ctx)
{
    ingot_relation *staged = NULL;
    INGOT_TRY(SERVICE(begin)(ctx, 0));
    INGOT_TRY(ctx->adapter->engine->ensure_schema(ctx->adapter, ctx->destination->schema));
    INGOT_TRY(define_function(ctx));
    INGOT_TRY(stage(ctx, &staged));
    INGOT_TRY(SERVICE(commit)(ctx));
    INGOT_TRY(publish(ctx, staged));
    return bind_query(ctx);
}
