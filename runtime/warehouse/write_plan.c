#include "warehouse/write_plan.h"

#include "warehouse/evolution.h"

ingot_dml *write_plan_add(ingot_scope *scope, write_plan *plan, int32_t kind,
                          const ingot_relation *source)
{
    ingot_dml *dml = INGOT_MAKE(scope, ingot_dml, .kind = kind, .target = plan->alteration.table,
                                .source = source);
    INGOT_PUSH(scope, plan->statements, dml);
    return dml;
}

void write_plan_set_state(ingot_ctx *ctx, const write_plan *plan)
{
    for (size_t i = 0; plan->state != NULL && i < plan->state->items.count; i++) {
        const char *key = plan->state->items.items[i]->key;
        ingot_set_state(ctx, key, ingot_get(plan->state, key));
    }
}

static ingot_status apply(ingot_ctx *ctx, write_plan *plan)
{
    INGOT_TRY(evolution_apply(ctx, &plan->alteration));
    INGOT_LIST(const ingot_rows *) results = {0};
    for (size_t i = 0; i < plan->statements.count; i++) {
        const ingot_rows *result = NULL;
        INGOT_TRY(ctx->adapter->engine->write(ctx->adapter, plan->statements.items[i], &result));
        INGOT_PUSH(ctx->scope, results, result);
    }
    INGOT_TRY(ingot_flush(ctx->adapter));

    plan->rows = 0;
    for (size_t i = 0; i < results.count; i++) {
        plan->rows += results.items[i]->affected > 0 ? results.items[i]->affected : 0;
    }
    if (ingot_equal(plan->alteration.table->sql, ctx->destination->sql)) {
        ingot_count_rows(ctx, plan->rows);
        ingot_mark_written(ctx);
    }
    write_plan_set_state(ctx, plan);
    return INGOT_OK;
}

ingot_status write_plan_run(ingot_ctx *ctx, write_plan *plan)
{
    INGOT_TRY(ingot_begin(ctx, 0));
    const ingot_status status = apply(ctx, plan);
    if (status != INGOT_OK) {
        ingot_rollback(ctx);
        return status;
    }
    INGOT_TRY(ingot_commit(ctx));
    /* A caller in a loop would otherwise keep every helper until its model ends. */
    return plan->helper == NULL ? INGOT_OK : ingot_discard(ctx, plan->helper);
}

static ingot_status apply_and_audit(ingot_ctx *ctx, void *argument)
{
    write_plan *plan = argument;
    INGOT_TRY(apply(ctx, plan));
    return ctx->run_audits(ctx, plan->audited != NULL ? plan->audited : ctx->destination, NULL);
}

ingot_status write_plan_publish(ingot_ctx *ctx, write_plan *plan)
{
    return ingot_transact(ctx, INGOT_PUBLISH, apply_and_audit, plan);
}
