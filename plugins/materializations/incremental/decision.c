#include "decision.h"

#include "steps.h"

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

/* If the table does not take on a change of columns, that difference is found again on every run.
 * So it starts no bounded replay, though it may start a rebuild. */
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

ingot_status decide(ingot_ctx *ctx, const header *model, decision *next)
{
    const char *reason = reason_to_rebuild(ctx);
    *next = (decision){.plan = {.size = sizeof next->plan,
                                .action = model->strategy_name,
                                .reason = reason,
                                .replaces = reason != NULL},
                       .changes = ingot_find_changes(ctx)};
    const ingot_distance left = replay_left(ctx);
    if (reason == NULL && next->changes->reason != NULL) {
        next->plan.reason = next->changes->reason;
        extend_replay(next, model->on_query_change, next->plan.reason);
    }
    next->unasked = reason == NULL && !next->changes->own_query;
    if (!next->plan.replaces && left.count > next->replay.count) {
        extend_replay(next, (replay_extent){.distance = left}, "replaying an earlier change");
        next->unasked = ingot_get_boolean(ingot_state(ctx), "unasked", false);
    }
    if (!next->plan.replaces && (replays(model->on_add_column) || replays(model->on_type_change))) {
        INGOT_TRY(follow_columns(ctx, model, next));
    }
    return next->plan.replaces ? ingot_plan_replacement(ctx, &next->plan) : INGOT_OK;
}
