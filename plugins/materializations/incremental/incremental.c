/* incremental: a table that is built once, and that each later run writes only a delta to. */
#include "following.h"
#include "steps.h"
#include "validation.h"

static ingot_status shape_incremental(ingot_ctx *ctx, ingot_columns *columns)
{
    header model;
    INGOT_TRY(header_read(ctx->scope, ctx->options, &model));
    INGOT_TRY(ingot_require_columns(ctx->scope, columns, ctx->options, "unique_key"));
    if (model.excluded.count > 0) {
        INGOT_TRY(
            ingot_require_columns(ctx->scope, columns, ctx->options, "merge_exclude_columns"));
    }
    return model.cursor == NULL ? INGOT_OK : ingot_check_cursor(ctx, model.cursor, columns);
}

/* A later run would meet a mistyped column only when the table already holds its rows. */
static ingot_status check_columns(ingot_ctx *ctx, header *model)
{
    INGOT_TRY(ingot_describe(ctx, NULL, &model->columns));
    return shape_incremental(ctx, &model->columns);
}

static ingot_status rebuild(ingot_ctx *ctx, header *model, const decision *next)
{
    run_window planned;
    INGOT_TRY(ingot_may_rebuild(ctx));
    INGOT_TRY(check_columns(ctx, model));
    INGOT_TRY(following_find_rebuild(ctx, model, next, &planned));
    ingot_mark_rebuild(ctx);
    if (ctx->existing != NULL && planned.window != NULL && planned.window->requested) {
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "the rebuilt table holds only the rows within the command line's bounds");
    }
    if (planned.batches.count > 0 || planned.shadow != NULL) {
        return microbatch_rebuild(ctx, model, &planned);
    }
    return replace_with_window(ctx, model, planned.window);
}

static ingot_status update(ingot_ctx *ctx, const header *model, const decision *next)
{
    const ingot_relation *target = NULL;
    run_window planned;
    INGOT_TRY(ingot_prepare_target(ctx, &target));
    INGOT_TRY(following_find_update(ctx, model, next, target, &planned));
    INGOT_TRY(following_accept(ctx, model, next, target, &planned));
    if (planned.batches.count > 0) {
        return microbatch_update(ctx, model, &planned, target);
    }
    return write_window(ctx, model, planned.window, target, next->replay);
}

static ingot_status materialize_incremental(ingot_ctx *ctx)
{
    header model;
    INGOT_TRY(header_read(ctx->scope, ctx->options, &model));
    decision next;
    INGOT_TRY(decide(ctx, &model, &next));
    ingot_report_text(ctx, "action", next.plan.action);
    ingot_report_text(ctx, "reason", next.plan.reason);
    return next.plan.replaces ? rebuild(ctx, &model, &next) : update(ctx, &model, &next);
}

static ingot_status plan_incremental(ingot_ctx *ctx, ingot_plan *plan)
{
    header model;
    INGOT_TRY(header_read(ctx->scope, ctx->options, &model));
    decision next;
    INGOT_TRY(decide(ctx, &model, &next));
    plan->action = next.plan.action;
    plan->reason = next.plan.reason;
    plan->replaces = next.plan.replaces;
    run_window planned;
    if (plan->replaces) {
        return following_find_rebuild(ctx, &model, &next, &planned);
    }
    ingot_columns columns = {0};
    const ingot_alteration *alteration = NULL;
    INGOT_TRY(ingot_describe(ctx, NULL, &columns));
    INGOT_TRY(ingot_plan_alteration(ctx, ctx->existing, &columns,
                                    write_of(ctx, &model).schema_policy, &alteration));
    return following_find_update(ctx, &model, &next, ctx->existing, &planned);
}

static const ingot_flag flags[] = {
    INGOT_FLAG("max-microbatches", INGOT_FLAG_COUNT, .traits = INGOT_FOR_BUILD, .value = "N",
               .help = "the most batches that one model may run"),
    INGOT_END_OF_FLAGS,
};

static const ingot_materialization incremental = {
    .size = sizeof incremental,
    .name = "incremental",
    .summary = "A table that each run appends to, merges into, or replaces a part of.",
    .options = header_options,
    .traits = INGOT_TAKES_CURSOR,
    .needs = INGOT_CAN_QUERY | INGOT_CAN_UPDATE,
    .materialize = materialize_incremental,
    .validate = validate_incremental,
    .plan = plan_incremental,
    .shape = shape_incremental,
    .sample_header = "incremental_strategy merge",
    .flags = flags,
};

static const ingot_materialization *const materializations[] = {&incremental, NULL};

INGOT_PLUGIN(.name = "incremental", .version = INGOT_VERSION, .materializations = materializations)
