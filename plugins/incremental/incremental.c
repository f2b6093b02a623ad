/* incremental: a table that is built once, and that each later run writes only a delta to. */
#include "header.h"
#include "microbatch.h"
#include "steps.h"
#include "validation.h"

/* What a run does, and why. */
typedef struct decision {
    ingot_plan plan;       /* `replaces` means a rebuild */
    ingot_distance replay; /* how far back a change to the model applies */
} decision;

static const char *reason_to_rebuild(ingot_ctx *ctx)
{
    const char *reason = ingot_reason_to_create(ctx, "incremental");
    if (reason != NULL) {
        return reason;
    }
    return ingot_get_boolean(ctx->options, "full_refresh", ctx->full_refresh) ? "full refresh"
                                                                              : NULL;
}

static void extend_replay(decision *next, replay_extent wanted, const char *reason)
{
    if (!next->plan.replaces && (wanted.all || wanted.distance.count > next->replay.count)) {
        next->plan.replaces = wanted.all;
        next->plan.reason = reason;
        next->replay = wanted.distance;
    }
}

static bool replays(replay_extent wanted)
{
    return wanted.all || wanted.distance.count > 0;
}

/* A difference that the table will not follow is there on every run, so only a rebuild heeds it. */
static ingot_status follow_columns(ingot_ctx *ctx, const header *model, decision *next)
{
    ingot_findings findings = {0};
    INGOT_TRY(ingot_compare(ctx, ctx->existing, &findings));
    const bool follows = (write_of(ctx, model).schema_policy & INGOT_ADD_COLUMNS) != 0;
    for (size_t i = 0; i < findings.count; i++) {
        const ingot_finding *found = findings.items[i];
        if (found->kind == INGOT_COLUMN_ADDED && (follows || model->on_add_column.all)) {
            extend_replay(next, model->on_add_column, "column added");
        } else if (found->kind == INGOT_COLUMN_TYPE_CHANGED) {
            const char *wider =
                ctx->adapter->engine->widen(ctx->scope, found->present, found->incoming);
            if (model->on_type_change.all ||
                (follows && !ingot_equal(wider, found->present->type))) {
                extend_replay(next, model->on_type_change, "column type changed");
            }
        }
    }
    return INGOT_OK;
}

static ingot_status decide(ingot_ctx *ctx, const header *model, decision *next)
{
    const char *reason = reason_to_rebuild(ctx);
    *next = (decision){.plan = {.size = sizeof next->plan,
                                .action = model->strategy_name,
                                .reason = reason,
                                .replaces = reason != NULL}};
    if (reason == NULL && ctx->query_changed) {
        next->plan.reason = "query changed";
        extend_replay(next, model->on_query_change, next->plan.reason);
    }
    extend_replay(next, (replay_extent){.distance = replay_left(ctx)},
                  "replaying an earlier change");
    if (!next->plan.replaces && (replays(model->on_add_column) || replays(model->on_type_change))) {
        INGOT_TRY(follow_columns(ctx, model, next));
    }
    return next->plan.replaces ? ingot_plan_replacement(ctx, &next->plan) : INGOT_OK;
}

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

static ingot_status rebuild(ingot_ctx *ctx, header *model)
{
    course route;
    INGOT_TRY(ingot_may_rebuild(ctx));
    INGOT_TRY(check_columns(ctx, model));
    INGOT_TRY(course_find(ctx, model, NULL, (ingot_distance){0}, &route));
    if (ctx->existing != NULL && route.window != NULL && route.window->requested) {
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "the rebuilt table holds only the rows within the command line's bounds");
    }
    if (route.batches.count > 0 || route.shadow != NULL) {
        return microbatch_rebuild(ctx, model, &route);
    }
    return replace_with_window(ctx, model, route.window);
}

static ingot_status update(ingot_ctx *ctx, const header *model, ingot_distance replay)
{
    const ingot_relation *target = NULL;
    course route;
    if (ctx->query_changed && replay.count == 0) {
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "the query changed, and rows from earlier runs stay as they are: "
                  "--full-refresh rebuilds them");
    }
    INGOT_TRY(ingot_prepare_target(ctx, &target));
    INGOT_TRY(course_find(ctx, model, target, replay, &route));
    if (route.batches.count > 0) {
        return microbatch_update(ctx, model, &route, target);
    }
    return write_window(ctx, model, route.window, target, replay);
}

static ingot_status materialize_incremental(ingot_ctx *ctx)
{
    header model;
    INGOT_TRY(header_read(ctx->scope, ctx->options, &model));
    decision next;
    INGOT_TRY(decide(ctx, &model, &next));
    ingot_report_text(ctx, "action", next.plan.action);
    ingot_report_text(ctx, "reason", next.plan.reason);
    return next.plan.replaces ? rebuild(ctx, &model) : update(ctx, &model, next.replay);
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
    if (!plan->replaces) {
        ingot_columns columns = {0};
        const ingot_alteration *alteration = NULL;
        INGOT_TRY(ingot_describe(ctx, NULL, &columns));
        INGOT_TRY(ingot_plan_alteration(ctx, ctx->existing, &columns,
                                        write_of(ctx, &model).schema_policy, &alteration));
    }
    course route;
    return course_find(ctx, &model, plan->replaces ? NULL : ctx->existing, next.replay, &route);
}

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
};

static const ingot_materialization *const materializations[] = {&incremental, NULL};

INGOT_PLUGIN(.name = "incremental", .version = INGOT_VERSION, .materializations = materializations)
