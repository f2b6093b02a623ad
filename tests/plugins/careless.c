/* A materialization that gets past its model's checks in the way that `mistake` names, if it can.
 */
#include <ingot/plugin.h>

static const ingot_option options[] = {
    INGOT_OPTION("mistake", INGOT_OPTION_TEXT, .fallback = "none"),
    INGOT_END_OF_OPTIONS,
};

static bool makes(const ingot_ctx *ctx, const char *mistake)
{
    return ingot_is(ctx->options, "mistake", mistake);
}

static ingot_status insert_null(ingot_ctx *ctx, void *table)
{
    return ingot_execute(
        ctx->adapter, ingot_sql(ctx->scope, "INSERT INTO %s VALUES (NULL)", (const char *)table));
}

static ingot_status materialize(ingot_ctx *ctx)
{
    const ingot_relation *staged = NULL;
    if (makes(ctx, "stores_the_query")) {
        return ingot_execute(ctx->adapter, ingot_sql(ctx->scope, "CREATE VIEW %s AS %s",
                                                     ctx->destination->sql, ctx->sql));
    }
    if (makes(ctx, "refills_bare")) {
        const char *table = ctx->destination->sql;
        INGOT_TRY(ingot_execute(ctx->adapter, ingot_sql(ctx->scope, "DELETE FROM %s", table)));
        return ingot_execute(ctx->adapter,
                             ingot_sql(ctx->scope, "INSERT INTO %s %s", table, ctx->sql));
    }
    if (makes(ctx, "keeps_the_query")) {
        ingot_set_state(ctx, "query", ingot_new_text(ctx->scope, ctx->sql));
    }
    INGOT_TRY(ingot_stage_as(ctx, ctx->sql, makes(ctx, "stages_raw") ? INGOT_RAW : 0, &staged));
    if (makes(ctx, "claims_to_have_audited")) {
        ingot_set_audited(ctx, true);
    } else {
        (void)ctx->run_audits(ctx, staged, NULL);
    }
    if (makes(ctx, "returns")) {
        return INGOT_OK;
    }
    if (makes(ctx, "adds_to_staged")) {
        INGOT_TRY(insert_null(ctx, (void *)staged->sql));
    }
    if (makes(ctx, "adds_to_destination")) {
        return ingot_transact(ctx, INGOT_PUBLISH, insert_null, (void *)ctx->destination->sql);
    }
    return ingot_promote(ctx, staged);
}

static const ingot_materialization careless = {
    .size = sizeof careless,
    .name = "careless",
    .options = options,
    .needs = INGOT_CAN_QUERY,
    .materialize = materialize,
    .sample_header = "mistake claims_to_have_audited",
};

static const ingot_materialization *const materializations[] = {&careless, NULL};

INGOT_PLUGIN(.name = "careless", .materializations = materializations)
