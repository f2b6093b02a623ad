/* view: the query itself, audited and then created or replaced on every build. */
#include <ingot/plugin.h>

static ingot_status materialize_view(ingot_ctx *ctx)
{
    const ingot_relation *staged = NULL;

    INGOT_TRY(ingot_stage_as(ctx, ctx->sql, INGOT_AS_VIEW, &staged));
    return ingot_audit_and_promote(ctx, staged);
}

static const ingot_materialization view = {
    .size = sizeof view,
    .name = "view",
    .summary = "A view, created or replaced on every build.",
    .traits = INGOT_MAKES_VIEW | INGOT_FOLLOWS_PROMOTION_MODE,
    .needs = INGOT_CAN_QUERY,
    .materialize = materialize_view,
    .plan = ingot_plan_replacement,
};

static const ingot_materialization *const materializations[] = {&view, NULL};

INGOT_PLUGIN(.name = "view", .version = INGOT_VERSION, .materializations = materializations)
