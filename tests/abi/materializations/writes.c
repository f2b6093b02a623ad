/* old_merge, old_append and old_history, which use the services for writes. */
#include "calls.h"

static ingot_status add_columns(ingot_ctx *ctx, const ingot_relation *source,
                                const ingot_relation **target)
{
    const ingot_alteration *planned = NULL;
    INGOT_TRY(WRITES(plan_alteration)(ctx, OWN(*target), &OWN(source)->columns, INGOT_ADD_COLUMNS,
                                      &planned));
    if (planned->add.count == 0) {
        return INGOT_OK;
    }
    ingot_alteration *own =
        INGOT_MAKE(ctx->scope, ingot_alteration, .table = OWN(*target), .add = planned->add);
    SHORTEN_ITEMS(ctx->scope, own->add);
    INGOT_TRY(SERVICE(alter)(ctx, own));
    return ingot_inspect(ctx, ctx->destination, target);
}

static ingot_status write_and_audit(ingot_ctx *ctx, void *write)
{
    int64_t rows = -1;
    INGOT_TRY(WRITES(write)(ctx, write, &rows));
    EXPECT(rows > 0);
    return ctx->run_audits(ctx, OWN(ctx->destination), NULL);
}

/* Each row arrives twice, and only the later one has the right label. */
static ingot_status merge_twins(ingot_ctx *ctx, const ingot_relation *delta, ingot_write *write)
{
    const ingot_relation *twins = NULL;
    const ingot_relation *collapsed = NULL;
    const char *sql = ingot_sql(ctx->scope,
                                "SELECT id, step, label FROM %s UNION ALL "
                                "SELECT id, -1, 'early' FROM %s",
                                delta->sql, delta->sql);
    INGOT_TRY(ingot_stage_as(ctx, sql, INGOT_RAW | INGOT_DELTA, &twins));
    write->source = OWN(twins);
    INGOT_TRY(WRITES(collapse)(ctx, write, "COALESCE(step, 0)", &collapsed));
    write->source = OWN(collapsed);
    return SERVICE(transact)(ctx, INGOT_PUBLISH, write_and_audit, write);
}

ingot_status materialize_merge(ingot_ctx *ctx)
{
    const ingot_relation *target = NULL;
    const ingot_relation *delta = NULL;
    if (ingot_reason_to_create(ctx, "old_merge") != NULL) {
        return create_table(ctx);
    }
    INGOT_TRY(WRITES(prepare_target)(ctx, &target));
    INGOT_TRY(ingot_stage_as(ctx, ctx->sql, INGOT_DELTA, &delta));
    INGOT_TRY(WRITES(check_unique)(ctx, OWN(delta), &ctx->unique_key));
    INGOT_TRY(SERVICE(audit_delta)(ctx, OWN(delta)));
    INGOT_TRY(add_columns(ctx, delta, &target));

    ingot_write *write =
        INGOT_MAKE(ctx->scope, ingot_write, .strategy = INGOT_WRITE_MERGE, .target = OWN(target),
                   .source = OWN(delta), .keys = ctx->unique_key);
    INGOT_TRY(WRITES(publish)(ctx, write, NULL));
    INGOT_TRY(ingot_execute(
        ctx->adapter,
        ingot_sql(ctx->scope, "UPDATE %s SET label = 'stale' WHERE id IN (SELECT id FROM %s)",
                  target->sql, delta->sql)));
    return merge_twins(ctx, delta, write);
}

ingot_status materialize_append(ingot_ctx *ctx)
{
    const ingot_relation *source = NULL;
    if (ingot_reason_to_create(ctx, "old_append") != NULL) {
        return create_table(ctx);
    }
    INGOT_TRY(WRITES(source_to_append)(ctx, ctx->sql, false, &source));
    const ingot_write *write = INGOT_MAKE(ctx->scope, ingot_write, .strategy = INGOT_WRITE_APPEND,
                                          .target = OWN(ctx->existing), .source = OWN(source),
                                          .schema_policy = ingot_schema_policy("sync_all_columns"));
    return WRITES(publish)(ctx, write, NULL);
}

static ingot_history *new_history(ingot_ctx *ctx)
{
    return INGOT_MAKE(ctx->scope, ingot_history, .target = OWN(ctx->existing),
                      .keys = ctx->unique_key, .check_columns = one_name(ctx, "label"),
                      .close_missing = true, .valid_from = "since", .valid_to = "until",
                      .schema_policy = INGOT_ADD_COLUMNS);
}

ingot_status shape_history(ingot_ctx *ctx, ingot_columns *columns)
{
    SHORTEN_ITEMS(ctx->scope, *columns);
    INGOT_TRY(WRITES(shape_history)(ctx, new_history(ctx), columns));
    EXPECT(ingot_find_column(columns, "until") != NULL);
    SHORTEN_ITEMS(ctx->scope, *columns);
    return INGOT_OK;
}

ingot_status materialize_history(ingot_ctx *ctx)
{
    const ingot_relation *source = NULL;
    ingot_history *history = new_history(ctx);
    INGOT_TRY(ingot_stage_as(ctx, ctx->sql, INGOT_DELTA, &source));
    ingot_columns columns = source->columns;
    INGOT_TRY(shape_history(ctx, &columns));
    history->source = OWN(source);
    return WRITES(publish_history)(ctx, history, NULL);
}
