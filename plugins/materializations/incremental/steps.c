#include "steps.h"

ingot_position position_of(ingot_ctx *ctx, const ingot_relation *target, ingot_distance replay)
{
    const ingot_value *state = target == NULL ? NULL : ingot_state(ctx);
    return (ingot_position){.size = sizeof(ingot_position),
                            .target = target,
                            .clock = ingot_get_integer(state, "clock", 0),
                            .resume = ingot_get_text(state, "resume", NULL),
                            .replay = replay,
                            .state = state};
}

static ingot_value *distance_value(ingot_scope *scope, ingot_distance distance)
{
    const ingot_duration duration = distance.duration;
    ingot_value *value = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, value, "count", ingot_new_integer(scope, distance.count));
    ingot_put(scope, value, "months", ingot_new_integer(scope, duration.months));
    ingot_put(scope, value, "days", ingot_new_integer(scope, duration.days));
    ingot_put(scope, value, "microseconds", ingot_new_integer(scope, duration.microseconds));
    return value;
}

ingot_distance replay_left(ingot_ctx *ctx)
{
    const ingot_value *value = ingot_get(ingot_state(ctx), "replay");
    return (ingot_distance){.count = ingot_get_integer(value, "count", 0),
                            .duration = {ingot_get_integer(value, "months", 0),
                                         ingot_get_integer(value, "days", 0),
                                         ingot_get_integer(value, "microseconds", 0)}};
}

/* A replay that the window did not cover waits for the next run. */
static ingot_value *progress_after(ingot_ctx *ctx, const ingot_window *window,
                                   ingot_distance replay)
{
    ingot_scope *scope = ctx->scope;
    const bool left = replay.count > 0 && window != NULL && (window->requested || !window->end);
    ingot_value *progress = window != NULL ? ingot_copy_value(scope, window->progress)
                                           : ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, progress, "replay",
              left ? distance_value(scope, replay) : ingot_new_value(scope, INGOT_NULL));
    return progress;
}

ingot_write write_of(ingot_ctx *ctx, const header *model)
{
    return (ingot_write){
        .size = sizeof(ingot_write),
        .strategy = model->strategy,
        .keys = ctx->unique_key,
        .exclude_columns = model->excluded,
        .schema_policy =
            ingot_schema_policy(ingot_get_text(ctx->options, "on_schema_change", NULL)),
        .cursor = model->cursor != NULL ? model->cursor->column : NULL,
    };
}

static ingot_status stage_window(ingot_ctx *ctx, const ingot_window **window, uint32_t flags,
                                 const ingot_relation *target, const ingot_relation **staged)
{
    return *window == NULL ? ingot_stage_as(ctx, ctx->sql, flags, staged)
                           : ingot_stage_window(ctx, window, flags, target, staged);
}

ingot_status replace_with_window(ingot_ctx *ctx, const header *model, const ingot_window *window)
{
    const ingot_relation *staged = NULL;
    INGOT_TRY(stage_window(ctx, &window, 0, NULL, &staged));
    if (model->strategy == INGOT_WRITE_MERGE) {
        ingot_relation *described = INGOT_CLONE(ctx->scope, ingot_relation, staged);
        described->columns = model->columns;
        INGOT_TRY(ingot_check_unique(ctx, described, &ctx->unique_key));
    }
    ingot_set_state(ctx, NULL, window != NULL ? window->progress : NULL);
    ingot_set_state(ctx, "seen", window != NULL ? ingot_find_changes(ctx)->seen : NULL);
    return ingot_audit_and_promote(ctx, staged);
}

/* Rows from before a column was added hold NULL there, so only the table's first columns count. */
static ingot_names identity_of(ingot_ctx *ctx, const ingot_relation *target)
{
    const ingot_names first = ingot_get_names(ctx->scope, ingot_state(ctx), "identity");
    ingot_names identity = {0};
    for (size_t i = 0; i < target->columns.count; i++) {
        const char *name = target->columns.items[i]->name;
        if (first.count == 0 || ingot_contains(&first, name)) {
            INGOT_PUSH(ctx->scope, identity, name);
        }
    }
    return identity;
}

ingot_status write_window(ingot_ctx *ctx, const header *model, const ingot_window *window,
                          const ingot_relation *target, ingot_distance replay)
{
    ingot_write write = write_of(ctx, model);
    write.target = target;
    write.source_is_delta = true;
    INGOT_TRY(stage_window(ctx, &window, INGOT_DELTA, target, &write.source));

    ingot_value *progress = progress_after(ctx, window, replay);
    if (model->strategy == INGOT_WRITE_APPEND_MISSING) {
        write.window = window->extent;
        write.identity = identity_of(ctx, target);
        ingot_put(ctx->scope, progress, "identity", ingot_new_names(ctx->scope, &write.identity));
    } else if (window != NULL) {
        write.window = window->condition;
        write.replaces_values = !ingot_equal(window->extent, window->condition);
    }
    return ingot_publish_window(ctx, window, &write, progress);
}
