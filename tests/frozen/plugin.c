/*
 * A plugin for the headers beside it, which are those of ABI 1.0 and never change. Every later
 * host must load it. It uses each table that the host lends: toolkit, connection and services.
 */
#include <ingot/plugin.h>

static ingot_status materialize(ingot_ctx *ctx)
{
    const ingot_relation *staged = NULL;

    INGOT_TRY(ingot_stage(ctx, ctx->sql, &staged));
    INGOT_TRY(ingot_execute(ctx->adapter, ingot_sql(ctx->scope, "ANALYZE %s", staged->sql)));
    INGOT_TRY(ctx->run_audits(ctx, staged, NULL));
    ingot_report_text(ctx, "note", ingot_get_text(ctx->options, "note", NULL));
    return ingot_promote(ctx, staged);
}

static const ingot_option options[] = {
    INGOT_OPTION("note", INGOT_OPTION_TEXT, .help = "Repeated in the model's result."),
    INGOT_END_OF_OPTIONS,
};

static const ingot_materialization frozen = {
    .size = sizeof frozen,
    .name = "frozen",
    .summary = "A table, built through the first ABI.",
    .options = options,
    .needs = INGOT_CAN_QUERY,
    .materialize = materialize,
};

static const ingot_materialization *const materializations[] = {&frozen, NULL};

INGOT_PLUGIN(.name = "frozen", .materializations = materializations)
