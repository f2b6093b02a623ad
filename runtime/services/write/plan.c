#include "services/write/plan.h"

#include "execute/query/evolution.h"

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

typedef INGOT_LIST(const ingot_rows *) result_list;

static ingot_status queue_statements(ingot_ctx *ctx, const write_plan *plan, result_list *results)
{
    INGOT_TRY(evolution_apply(ctx, &plan->alteration));
    for (size_t i = 0; i < plan->statements.count; i++) {
        const ingot_rows *result = NULL;
        INGOT_TRY(ctx->adapter->engine->write(ctx->adapter, plan->statements.items[i], &result));
        INGOT_PUSH(ctx->scope, *results, result);
    }
    write_plan_set_state(ctx, plan);
    return INGOT_OK;
}

static ingot_status count_written(ingot_ctx *ctx, write_plan *plan, const result_list *results)
{
    INGOT_TRY(ingot_flush(ctx->adapter));
    plan->rows = 0;
    for (size_t i = 0; i < results->count; i++) {
        plan->rows += results->items[i]->affected > 0 ? results->items[i]->affected : 0;
    }
    if (ingot_equal(plan->alteration.table->sql, ctx->destination->sql)) {
        ingot_count_rows(ctx, plan->rows);
        ingot_mark_written(ctx);
    }
    return INGOT_OK;
}

static ingot_status apply(ingot_ctx *ctx, write_plan *plan)
{
    result_list results = {0};
    INGOT_TRY(queue_statements(ctx, plan, &results));
    return count_written(ctx, plan, &results);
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

ingot_status write_plan_remove_staged(ingot_ctx *ctx, const char *filter,
                                      const ingot_relation **staged, int64_t *rows)
{
    write_plan plan = {.alteration = {.table = *staged}};
    write_plan_add(ctx->scope, &plan, INGOT_DELETE, NULL)->filter = filter;
    INGOT_TRY(write_plan_run(ctx, &plan));
    ingot_relation *smaller = INGOT_CLONE(ctx->scope, ingot_relation, *staged);
    smaller->rows -= smaller->rows >= plan.rows ? plan.rows : 0;
    *staged = smaller;
    *rows = plan.rows;
    return INGOT_OK;
}

/* The statements share a round trip with the audits, and the delta's drop shares one with the
 * commit. */
static ingot_status apply_and_audit(ingot_ctx *ctx, void *argument)
{
    write_plan *plan = argument;
    result_list results = {0};
    INGOT_TRY(queue_statements(ctx, plan, &results));
    INGOT_TRY(ctx->run_audits(ctx, plan->audited != NULL ? plan->audited : ctx->destination, NULL));
    INGOT_TRY(count_written(ctx, plan, &results));
    return plan->delta == NULL || plan->delta->slow_to_drop ? INGOT_OK
                                                            : ingot_discard(ctx, plan->delta);
}

/* Drops the delta and ignores a failure. The rows are already published, and the model's clean-up
 * drops what is left. */
static void discard_late(ingot_ctx *ctx, const ingot_relation *delta)
{
    ingot_error *earlier = ctx->scope->error;
    (void)ingot_discard(ctx, delta);
    ctx->scope->error = earlier;
}

ingot_status write_plan_publish(ingot_ctx *ctx, write_plan *plan)
{
    INGOT_TRY(ingot_transact(ctx, INGOT_PUBLISH, apply_and_audit, plan));
    if (plan->delta != NULL && plan->delta->slow_to_drop) {
        discard_late(ctx, plan->delta);
    }
    return INGOT_OK;
}
