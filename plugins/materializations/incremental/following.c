#include "following.h"

#include "steps.h"

static ingot_status refuse_replay(ingot_ctx *ctx, const char *cause, const char *loss)
{
    ingot_fail(ctx->scope, "replay_loses_rows",
               "replaying \"%s\" would delete rows that its query no longer gives", ctx->model);
    ingot_detail(ctx->scope, "the table would lose %s\nthe cause of the replay: %s", loss, cause);
    return ingot_hint(ctx->scope, "set `replay_on_change forward`, or a shorter bounded-… replay, "
                                  "to keep them; --full-refresh discards them");
}

static ingot_status refuse_reach(ingot_ctx *ctx, const ingot_reach *reach, const char *loss)
{
    ingot_fail(ctx->scope, "replay_loses_rows",
               "reaching back in \"%s\" would delete rows that its query no longer gives",
               ctx->model);
    ingot_detail(ctx->scope, "the table would lose %s\nmodel \"%s\" changed rows from %s on", loss,
                 reach->parent, reach->value);
    return ingot_hint(ctx->scope,
                      "set `cursor_start` after those rows to keep them and go forward; "
                      "a backfill of them, or --full-refresh, discards them");
}

/* Whether an input has yet to be built, as in a plan. The query's rows then prove nothing. */
static bool awaits_input(const ingot_ctx *ctx)
{
    bool awaits = false;
    for (size_t i = 0; i < ctx->inputs.count; i++) {
        awaits |= ctx->inputs.items[i]->pending;
    }
    return awaits;
}

ingot_status following_find_rebuild(ingot_ctx *ctx, const header *model, const decision *next,
                                    run_window *planned)
{
    const char *loss = NULL;
    INGOT_TRY(run_window_find(ctx, model, NULL, (ingot_distance){0}, NULL, planned));
    if (next->unasked && !awaits_input(ctx)) {
        /* The interrupted rebuild has already checked the range that its shadow table holds. */
        const char *start = planned->shadow != NULL ? planned->window->reads_from : NULL;
        INGOT_TRY(ingot_find_loss(ctx, planned->window, start, NULL, &loss));
    }
    return loss != NULL ? refuse_replay(ctx, next->plan.reason, loss)
                        : run_window_split(ctx, model, NULL, planned);
}

static ingot_status require_unique_key(ingot_ctx *ctx, const ingot_relation *target)
{
    ingot_scope *scope = ctx->scope;
    ingot_status status =
        ingot_require_columns(scope, &target->columns, ctx->options, "unique_key");
    status = status == INGOT_OK ? ingot_check_unique(ctx, target, &ctx->unique_key) : status;
    if (status != INGOT_FAILED || scope->error->sqlstate != NULL) {
        return status;
    }
    const char *fault = scope->error->message;
    ingot_fail_at(scope, ingot_place_of(ctx->options, "unique_key"), "key_changed",
                  "the stored rows of \"%s\" are not unique under its new unique_key", ctx->model);
    ingot_detail(scope, "in the table, %s", fault);
    return ingot_hint(scope, "restore the key, or rebuild the table with --full-refresh");
}

static void report_older(ingot_ctx *ctx)
{
    if (ingot_get_boolean(ingot_state(ctx), "older", false)) {
        ingot_report(ctx, "older_version", ingot_new_boolean(ctx->scope, true));
    }
}

static ingot_status find_loss_between(ingot_ctx *ctx, const ingot_window *window, const char *start,
                                      const char *end, const char **loss)
{
    const ingot_window *stretch = NULL;
    if (*loss != NULL || ingot_equal(start, end)) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_window_between(ctx, window, start, end, &stretch));
    return ingot_find_loss(ctx, stretch, start, end, loss);
}

/* Finds rows that the window would delete for good, before the start of the `usual` window. Only
 * delete_insert deletes, and a row that has moved is not lost. `reach` may be NULL. */
static ingot_status find_loss_before(ingot_ctx *ctx, const header *model, const ingot_window *usual,
                                     const ingot_window *window, const ingot_reach *reach,
                                     const char **loss)
{
    const char *end = usual->start != NULL ? usual->start : window->end;
    if (model->strategy != INGOT_WRITE_DELETE_INSERT || window->start == NULL) {
        return INGOT_OK;
    }
    if (reach == NULL || reach->moved_from == NULL) {
        return find_loss_between(ctx, window, window->start, end, loss);
    }
    INGOT_TRY(find_loss_between(ctx, window, window->start, reach->moved_from, loss));
    return find_loss_between(ctx, window, reach->moved_until, end, loss);
}

/* Without a key, an append would take a row that changed upstream for a new one. */
static bool can_reach_back(const ingot_ctx *ctx, const header *model)
{
    return model->strategy != INGOT_WRITE_APPEND_MISSING || ctx->unique_key.count > 0;
}

/* Widens the usual window: first by a replay that the user did not ask for, and then back to the
 * rows that were changed upstream. */
static ingot_status widen(ingot_ctx *ctx, const header *model, const decision *next,
                          const ingot_relation *target, run_window *planned)
{
    const ingot_reach *reach = NULL;
    const char *loss = NULL;
    const ingot_window *usual = planned->window;
    if (next->unasked && next->replay.count > 0) {
        INGOT_TRY(run_window_find(ctx, model, target, next->replay, NULL, planned));
        INGOT_TRY(find_loss_before(ctx, model, usual, planned->window, NULL, &loss));
    }
    if (loss != NULL) {
        return refuse_replay(ctx, next->plan.reason, loss);
    }
    usual = planned->window;
    INGOT_TRY(ingot_find_reach(ctx, usual, ingot_get(ingot_state(ctx), "seen"), &reach));
    if (reach->value != NULL && !can_reach_back(ctx, model)) {
        ingot_log(
            ctx, INGOT_LOG_WARNING,
            "model \"%s\" changed rows from %s on, and an append without a unique_key cannot "
            "tell which of them it has: they are left out, until a backfill or --full-refresh",
            reach->parent, reach->value);
    } else if (reach->value != NULL) {
        INGOT_TRY(run_window_find(ctx, model, target, next->replay, reach, planned));
        INGOT_TRY(find_loss_before(ctx, model, usual, planned->window, reach, &loss));
        ingot_report_text(ctx, "reaches_back_for", reach->parent);
    }
    planned->seen = reach->seen;
    return loss != NULL ? refuse_reach(ctx, reach, loss) : INGOT_OK;
}

ingot_status following_find_update(ingot_ctx *ctx, const header *model, const decision *next,
                                   const ingot_relation *target, run_window *planned)
{
    report_older(ctx);
    if (next->changes->key && ctx->unique_key.count > 0) {
        INGOT_TRY(require_unique_key(ctx, target));
    }
    INGOT_TRY(run_window_find(ctx, model, target,
                              next->unasked ? (ingot_distance){0} : next->replay, NULL, planned));
    /* A backfill keeps to its bounds, and leaves the rest to the next run. */
    if (planned->window != NULL && !planned->window->requested) {
        INGOT_TRY(widen(ctx, model, next, target, planned));
    }
    planned->replay = next->replay;
    return run_window_split(ctx, model, target, planned);
}

static ingot_status check_stored_rows(ingot_ctx *ctx, const header *model, const decision *next,
                                      const ingot_relation *target, const ingot_window *window,
                                      bool *older)
{
    ingot_write write = write_of(ctx, model);
    const ingot_comparison *found = NULL;
    write.target = target;
    INGOT_TRY(ingot_compare_stored(ctx, window, &write, &found));
    *older = !found->all_equal;
    if (found->evidence == NULL) {
        return INGOT_OK;
    }
    ingot_fail(ctx->scope, "logic_changed",
               "the stored rows of \"%s\" are not those that its logic now gives: %s", ctx->model,
               next->changes->reason);
    ingot_set_detail(ctx->scope, found->evidence);
    return ingot_hint(
        ctx->scope, "rebuild it with --full-refresh, apply the change to recent rows with such as "
                    "`replay_on_change bounded-14d`, or to new rows alone with `replay_on_change "
                    "forward`");
}

/* Sets `*older` if the replay leaves rows of the older version. An append rewrites none, however
 * far back it reads. */
static ingot_status replay_leaves_rows(ingot_ctx *ctx, const header *model,
                                       const ingot_relation *target, const ingot_window *window,
                                       bool *older)
{
    const ingot_rows *left = NULL;
    const char *rewritten =
        model->strategy == INGOT_WRITE_APPEND_MISSING ? "FALSE" : window->extent;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(ctx->scope, "SELECT 1 FROM %s AS target WHERE NOT (%s) LIMIT 1",
                                    target->sql, rewritten),
                          &left));
    *older = left->count > 0;
    return INGOT_OK;
}

static ingot_status check_old_rows(ingot_ctx *ctx, const header *model, const decision *next,
                                   const ingot_relation *target, const ingot_window *window)
{
    bool older = true;
    if (window != NULL && model->checks_changes) {
        INGOT_TRY(check_stored_rows(ctx, model, next, target, window, &older));
    } else if (window != NULL && next->replay.count > 0) {
        INGOT_TRY(replay_leaves_rows(ctx, model, target, window, &older));
    }
    if (older && next->replay.count == 0) {
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "%s%s, and rows from earlier runs stay as they are: --full-refresh rebuilds them",
                  next->changes->own_query ? "the " : "", next->changes->reason);
    }
    if (older) {
        ingot_set_state(ctx, "older", ingot_new_boolean(ctx->scope, true));
        report_older(ctx);
    }
    return INGOT_OK;
}

ingot_status following_accept(ingot_ctx *ctx, const header *model, const decision *next,
                              const ingot_relation *target, const run_window *planned)
{
    if (next->changes->reason != NULL) {
        INGOT_TRY(check_old_rows(ctx, model, next, target, planned->window));
    }
    if (planned->seen != NULL) {
        ingot_set_state(ctx, "seen", planned->seen);
    }
    ingot_set_state(ctx, "unasked",
                    next->unasked && next->replay.count > 0 ? ingot_new_boolean(ctx->scope, true)
                                                            : NULL);
    return INGOT_OK;
}
