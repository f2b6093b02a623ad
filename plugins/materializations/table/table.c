/* table: the query's rows, staged, audited and promoted on every build. */
#include <ingot/plugin.h>

static ingot_status materialize_table(ingot_ctx *ctx)
{
    const ingot_relation *staged = NULL;

    INGOT_TRY(ingot_stage(ctx, ctx->sql, &staged));
    return ingot_audit_and_promote(ctx, staged);
}

static ingot_status validate_table(ingot_definition *model)
{
    bool enforces = ingot_is(model->options, "contract", "enforced");
    for (size_t i = 0; i < model->declared_columns.count; i++) {
        enforces |= model->declared_columns.items[i]->type != NULL;
    }
    if (model->immediate && enforces) {
        ingot_fail_at(model->scope, ingot_place_of(model->options, "promotion"), "invalid_option",
                      "table \"%s\" cannot enforce types or a contract under immediate promotion",
                      model->model);
        return ingot_hint(model->scope, "add `promotion staged` to its header");
    }
    return INGOT_OK;
}

static const ingot_materialization table = {
    .size = sizeof table,
    .name = "table",
    .summary = "A table, rebuilt whole on every build.",
    .traits = INGOT_TAKES_EXPECTATIONS | INGOT_FOLLOWS_PROMOTION_MODE,
    .needs = INGOT_CAN_QUERY,
    .materialize = materialize_table,
    .validate = validate_table,
    .plan = ingot_plan_replacement,
};

static const ingot_materialization *const materializations[] = {&table, NULL};

INGOT_PLUGIN(.name = "table", .version = INGOT_VERSION, .materializations = materializations)
