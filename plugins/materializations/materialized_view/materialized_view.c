/*
 * materialized_view: a query's rows, kept fresh at a cost that follows the change.
 *
 *   analysis     can it be incremental, and by which key? (syntax, lineage, from, select)
 *   refresh      should this refresh be? (touched, keys)
 *   incremental  replaces the rows of the touched keys
 *   full         replaces all rows, and starts capture
 */
#include <ingot/plugin.h>
#include <stdlib.h>

#include "full.h"
#include "incremental.h"
#include "schedule.h"

static const char *const kind_names[] = {"none", "incremental", "full"};

/* The engine is asked for the offsets of `settings.timezone`, since the C library has only one zone
 * for the whole process. */
static ingot_status find_offsets(ingot_ctx *ctx, moment *last, moment *now)
{
    const ingot_rows *offsets = NULL;
    INGOT_TRY(ingot_query(
        ctx->adapter,
        ingot_sql(ctx->scope, "SELECT %{utc_offset}(%D), %{utc_offset}(%D)", last->time, now->time),
        &offsets));
    last->offset = strtoll(ingot_cell(offsets, 0, 0), NULL, 10);
    now->offset = strtoll(ingot_cell(offsets, 0, 1), NULL, 10);
    return INGOT_OK;
}

/* With --due, finds the seconds until the view is due. It is 0 if the view is due, or without that
 * flag. */
static ingot_status find_wait(ingot_ctx *ctx, int64_t *wait)
{
    const char *text = ingot_get_text(ctx->options, "refresh_schedule", NULL);
    moment last = {.time = refresh_last_time(ctx)};
    moment now = {.time = ctx->started_at / 1000000};
    schedule parsed;
    *wait = 0;
    if (!ingot_get_boolean(ctx->arguments, "due", false) || text == NULL || last.time < 0) {
        return INGOT_OK;
    }
    INGOT_TRY(schedule_parse(ctx->scope, text, INGOT_NOWHERE, &parsed));
    INGOT_TRY(find_offsets(ctx, &last, &now));
    const int64_t seconds = schedule_wait(&parsed, last, now);
    *wait = seconds > 0 ? seconds : 0;
    return INGOT_OK;
}

static void report(ingot_ctx *ctx, const refresh *self)
{
    ingot_report_text(ctx, "refresh", kind_names[self->kind]);
    ingot_report_text(ctx, "reason", self->reason);
}

static const char *action_of(const refresh *self)
{
    return self->kind == REFRESH_NONE ? "none" : "refresh";
}

static ingot_status materialize_view(ingot_ctx *ctx)
{
    refresh self = {.kind = REFRESH_NONE, .reason = "another run has just refreshed it"};
    int64_t wait = 0;
    INGOT_TRY(find_wait(ctx, &wait));
    if (wait == 0) {
        INGOT_TRY(refresh_begin(ctx, &self));
    }
    const ingot_status status =
        self.kind == REFRESH_INCREMENTAL ? incremental_refresh(ctx, &self) : INGOT_OK;
    report(ctx, &self);
    INGOT_TRY(status);
    if (self.kind == REFRESH_FULL) {
        return full_refresh(ctx, &self);
    }
    ingot_report_text(ctx, "action", action_of(&self));
    return INGOT_OK;
}

static const char *find_pending_input(const ingot_ctx *ctx)
{
    for (size_t i = 0; i < ctx->inputs.count; i++) {
        if (ctx->inputs.items[i]->pending) {
            return ctx->inputs.items[i]->name;
        }
    }
    return NULL;
}

static const char *find_replaced_input(const ingot_ctx *ctx)
{
    for (size_t i = 0; i < ctx->inputs.count; i++) {
        if (ctx->inputs.items[i]->replaced) {
            return ctx->inputs.items[i]->name;
        }
    }
    return NULL;
}

/* The build may yet write the inputs and change the answer, so a plan does not fail on what it
 * finds here. */
static ingot_status plan_refresh(ingot_ctx *ctx, refresh *self)
{
    const char *replaced = find_replaced_input(ctx);
    const char *pending = find_pending_input(ctx);
    ingot_status status = refresh_begin(ctx, self);
    if (status == INGOT_OK && self->kind == REFRESH_INCREMENTAL && replaced != NULL) {
        refresh_give_up(self,
                        ingot_format(ctx->scope, "the build replaces \"%s\" first", replaced));
        return refresh_check_strict(ctx, self);
    }
    if (status == INGOT_OK && self->kind == REFRESH_INCREMENTAL) {
        status = incremental_plan(ctx, self);
    }
    if (pending == NULL || (status != INGOT_OK && status != INGOT_FAILED)) {
        return status;
    }
    if (ctx->existing == NULL) {
        refresh_give_up(self, "first build");
    } else if (status == INGOT_OK && self->kind == REFRESH_NONE) {
        self->kind = REFRESH_INCREMENTAL;
        self->reason =
            ingot_format(ctx->scope, "for any rows that the build changes in \"%s\"", pending);
    } else if (status != INGOT_OK || self->kind != REFRESH_FULL) {
        self->reason =
            ingot_format(ctx->scope, "%s (its inputs are built first, which may change that)",
                         status == INGOT_OK ? self->reason : ctx->scope->error->message);
    }
    ctx->scope->error = NULL;
    return INGOT_OK;
}

static ingot_status plan_view(ingot_ctx *ctx, ingot_plan *plan)
{
    refresh self = {0};
    bool in_place = false;
    if (ingot_get_boolean(ctx->arguments, "due", false)) {
        /* `ingot refresh` asks this to learn which views to run, and how long to sleep. */
        int64_t wait = 0;
        INGOT_TRY(find_wait(ctx, &wait));
        ingot_report(ctx, "due_in_seconds", ingot_new_integer(ctx->scope, wait));
        plan->action = wait == 0 ? "refresh" : "none";
        return INGOT_OK;
    }
    INGOT_TRY(plan_refresh(ctx, &self));
    INGOT_TRY(full_is_in_place(ctx, &self, &in_place));
    report(ctx, &self);
    plan->action = action_of(&self);
    plan->reason = self.reason;
    return self.kind == REFRESH_FULL && !in_place ? ingot_plan_replacement(ctx, plan) : INGOT_OK;
}

static ingot_status validate_view(ingot_definition *model)
{
    const ingot_value *options = model->options;
    const bool incremental = ingot_is(options, "refresh_policy", "incremental") ||
                             ingot_is(options, "refresh_policy", "incremental_strict");
    if (ingot_is(options, "storage", "native")) {
        if (incremental) {
            ingot_fail_at(model->scope, ingot_place_of(options, "refresh_policy"), "invalid_option",
                          "\"%s\" cannot be refreshed incrementally with `storage native`",
                          model->model);
            return ingot_hint(model->scope, "use `storage table`, or `refresh_policy full`");
        }
        model->traits |= INGOT_MAKES_VIEW;
        model->needs |= INGOT_CAN_NATIVE_VIEW;
    } else if (!ingot_is(options, "refresh_policy", "full")) {
        model->traits |= INGOT_USES_CAPTURE;
    }
    model->needs |= incremental ? INGOT_CAN_CAPTURE : 0;

    const char *text = ingot_get_text(options, "refresh_schedule", NULL);
    schedule parsed;
    model->traits |= text != NULL ? INGOT_SCHEDULED : 0;
    return text == NULL ? INGOT_OK
                        : schedule_parse(model->scope, text,
                                         ingot_place_of(options, "refresh_schedule"), &parsed);
}

static const ingot_option options[] = {
    INGOT_OPTION("refresh_policy", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC, .fallback = "auto",
                 .choices = "auto incremental incremental_strict full",
                 .help = "Whether a refresh may, or must, recompute only what changed."),
    INGOT_OPTION("refresh_schedule", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .help = "When `ingot refresh --due` refreshes it: five-field cron, @hourly, "
                         "@daily, @weekly, CRON '...' or EVERY n MINUTES|HOURS|DAYS."),
    INGOT_OPTION("storage", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC, .fallback = "table",
                 .choices = "table native",
                 .help = "An ordinary table, or the engine's own materialized view."),
    INGOT_END_OF_OPTIONS,
};

static const ingot_flag flags[] = {
    INGOT_FLAG("verify", INGOT_FLAG_SWITCH, .traits = INGOT_FOR_REFRESH,
               .help = "compare each view with its query"),
    INGOT_END_OF_FLAGS,
};

static const ingot_materialization materialized_view = {
    .size = sizeof materialized_view,
    .name = "materialized_view",
    .summary = "A stored query that is kept fresh, by recomputing only what changed.",
    .options = options,
    .traits = INGOT_TAKES_EXPECTATIONS | INGOT_REFRESHABLE,
    .needs = INGOT_CAN_QUERY,
    .materialize = materialize_view,
    .validate = validate_view,
    .plan = plan_view,
    .flags = flags,
};

static const ingot_materialization *const materializations[] = {&materialized_view, NULL};

INGOT_PLUGIN(.name = "materialized_view", .version = INGOT_VERSION,
             .materializations = materializations)
