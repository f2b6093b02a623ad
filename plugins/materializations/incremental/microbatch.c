/*
 * A normal run publishes each batch with its progress. A rebuild appends its batches to a shadow
 * table instead, keeps one row for any key that recurs among them, and promotes the result.
 *
 * The state's `shadow` lets an interrupted rebuild resume. `definition` and `basis` are hashes of
 * what the rows depend on. The range from `start` to `resume` is done, and `finished` says that it
 * is the whole window. `rows` counts the table's rows. `clock`, `progress` and `seen` are those of
 * the first attempt, and the next ordinary run goes on from them.
 */
#include "microbatch.h"

#include "steps.h"

typedef struct batch_run {
    const header *model;
    const run_window *planned;
    size_t next;                  /* the batch at hand */
    const ingot_relation *target; /* the destination or the shadow, inspected */
    ingot_value *shadow_state;    /* without `resume` and `rows` */
    int64_t shadow_rows;
} batch_run;

/* This hash is stored, and `forward` was once the default of replay_on_change. So today's default
 * is hashed as `forward`. The rows of a rebuild do not depend on that key. */
static const char *definition_hash(ingot_ctx *ctx)
{
    ingot_buffer definition = ingot_new_buffer(ctx->scope);
    ingot_value *options = ingot_copy_value(ctx->scope, ctx->options);
    if (ingot_is(options, "replay_on_change", "check")) {
        ingot_put_text(ctx->scope, options, "replay_on_change", "forward");
    }
    ingot_append_format(&definition, "%s %s %s %s %s", ctx->fingerprint, ctx->settings->timezone,
                        ingot_to_json(ctx->scope, options),
                        ingot_get_text(ctx->arguments, "start_cursor_ts", ""),
                        ingot_get_text(ctx->arguments, "start_cursor_int", ""));
    return ingot_digest(ctx->scope, definition.text);
}

static ingot_status find_resumable_shadow(ingot_ctx *ctx, ingot_position *position,
                                          const ingot_relation **resumable)
{
    const ingot_value *state = ingot_get(ingot_state(ctx), "shadow");
    const ingot_relation *shadow = NULL;
    ingot_findings changes = {0};
    const char *basis = ingot_find_changes(ctx)->basis;
    if (ctx->immediate || !ingot_is(state, "definition", definition_hash(ctx)) ||
        !ingot_equal(ingot_get_text(state, "basis", basis), basis)) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_find_shadow(ctx, &shadow));
    if (shadow != NULL) {
        INGOT_TRY(ingot_compare(ctx, shadow, &changes));
    }
    if (shadow != NULL && changes.count == 0) {
        *resumable = shadow;
        position->resume = ingot_get_text(state, "resume", NULL);
    }
    return INGOT_OK;
}

/* The last batch of a rebuild reads all remaining rows, so it must run exactly once: not again if
 * the shadow is finished, and otherwise even if no batch is left. */
static void ensure_one_last_batch(ingot_ctx *ctx, run_window *found)
{
    if (ingot_get_boolean(ingot_get(ingot_state(ctx), "shadow"), "finished", false)) {
        found->batches.count = 0;
    } else if (found->batches.count == 0) {
        INGOT_PUSH(ctx->scope, found->batches, found->window);
    }
}

ingot_status run_window_find(ingot_ctx *ctx, const header *model, const ingot_relation *target,
                             ingot_distance replay, const ingot_reach *reach, run_window *found)
{
    *found = (run_window){.replay = replay};
    if (model->cursor == NULL) {
        return INGOT_OK;
    }
    ingot_position position = position_of(ctx, target, replay);
    position.reach = reach != NULL ? reach->value : NULL;
    position.reach_keeps = reach != NULL && reach->keeps;
    if (model->microbatch && target == NULL) {
        INGOT_TRY(find_resumable_shadow(ctx, &position, &found->shadow));
    }
    return ingot_find_window(ctx, model->cursor, &position, &found->window);
}

ingot_status run_window_split(ingot_ctx *ctx, const header *model, const ingot_relation *target,
                              run_window *found)
{
    if (model->microbatch && found->window != NULL) {
        const ingot_relation *emptied =
            model->strategy == INGOT_WRITE_DELETE_INSERT ? target : NULL;
        INGOT_TRY(ingot_split_window(ctx, found->window, emptied, &found->batches));
        if (found->shadow != NULL) {
            ensure_one_last_batch(ctx, found);
        }
        ingot_report(ctx, "batches", ingot_new_integer(ctx->scope, (int64_t)found->batches.count));
    }
    return INGOT_OK;
}

static size_t batches_allowed(const ingot_ctx *ctx, const run_window *planned)
{
    const int64_t limit = ingot_get_integer(ctx->arguments, "max_microbatches", 0);
    return limit > 0 && (size_t)limit < planned->batches.count ? (size_t)limit
                                                               : planned->batches.count;
}

/* Runs `step` for each batch from the one at hand until before `end`, and stops at a failure. */
static ingot_status run_batches(ingot_ctx *ctx, batch_run *run, size_t end, ingot_step step)
{
    const ingot_windows *batches = &run->planned->batches;
    for (; run->next < end; run->next++) {
        const ingot_window *batch = batches->items[run->next];
        const char *start = batch->start != NULL ? batch->start : "the last batch's end";
        ingot_progress(ctx, start, (int64_t)run->next, (int64_t)batches->count);
        const ingot_status status = ingot_scoped(ctx, step, run);
        if (status != INGOT_OK) {
            ingot_log(ctx, INGOT_LOG_INFO, "stopped at batch %zu of %zu, from %s to %s",
                      run->next + 1, batches->count, start,
                      batch->end != NULL ? batch->end : "the query's end");
            return status;
        }
    }
    return INGOT_OK;
}

/* In place */

static ingot_status publish_batch(ingot_ctx *ctx, void *argument)
{
    const batch_run *run = argument;
    return write_window(ctx, run->model, run->planned->batches.items[run->next], run->target,
                        run->planned->replay);
}

/* The batches after the first, which may have changed the table's columns. */
static ingot_status publish_rest(ingot_ctx *ctx, batch_run *run)
{
    const size_t total = run->planned->batches.count;
    const size_t allowed = batches_allowed(ctx, run->planned);
    if (allowed > 1) {
        INGOT_TRY(ingot_inspect(ctx, ctx->destination, &run->target));
        INGOT_TRY(run_batches(ctx, run, allowed, publish_batch));
    }
    if (allowed < total) {
        ingot_report(ctx, "batches", ingot_new_integer(ctx->scope, (int64_t)allowed));
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "--max-microbatches stopped the run after %zu of %zu batches, at %s", allowed,
                  total, run->planned->batches.items[allowed]->start);
    }
    return INGOT_OK;
}

ingot_status microbatch_update(ingot_ctx *ctx, const header *model, const run_window *planned,
                               const ingot_relation *target)
{
    batch_run run = {.model = model, .planned = planned, .target = target};
    INGOT_TRY(run_batches(ctx, &run, 1, publish_batch));
    return publish_rest(ctx, &run);
}

static ingot_status rebuild_in_place(ingot_ctx *ctx, batch_run *run)
{
    INGOT_TRY(replace_with_window(ctx, run->model, run->planned->batches.items[0]));
    run->next = 1;
    return publish_rest(ctx, run);
}

/* Through a shadow */

static ingot_status forget_shadow(ingot_ctx *ctx, void *unused)
{
    (void)unused;
    ingot_set_state(ctx, "shadow", NULL);
    return INGOT_OK;
}

static ingot_status note_batch(ingot_ctx *ctx, void *argument)
{
    const batch_run *run = argument;
    ingot_value *state = ingot_copy_value(ctx->scope, run->shadow_state);
    ingot_put_text(ctx->scope, state, "resume", run->planned->batches.items[run->next]->end);
    ingot_put(ctx->scope, state, "finished",
              ingot_new_boolean(ctx->scope, run->next + 1 == run->planned->batches.count));
    ingot_put(ctx->scope, state, "rows", ingot_new_integer(ctx->scope, run->shadow_rows));
    ingot_set_state(ctx, "shadow", state);
    return INGOT_OK;
}

/* Stages the first batch as a new shadow table. The state of an earlier shadow is removed first, so
 * that it cannot be taken for this one's. */
static ingot_status open_shadow(ingot_ctx *ctx, batch_run *run)
{
    ingot_scope *scope = ctx->scope;
    const ingot_window *first = run->planned->batches.items[0];
    const ingot_relation *earlier = NULL;
    if (ingot_get(ingot_state(ctx), "shadow") != NULL) {
        INGOT_TRY(ingot_transact(ctx, 0, forget_shadow, NULL));
    }
    INGOT_TRY(ingot_find_shadow(ctx, &earlier));
    if (earlier != NULL) {
        INGOT_TRY(ingot_discard(ctx, earlier));
    }

    const char *sql = NULL;
    const ingot_relation *staged = NULL;
    ingot_progress(ctx, first->start, 0, (int64_t)run->planned->batches.count);
    INGOT_TRY(ingot_render_window(ctx, first, &sql));
    INGOT_TRY(ingot_stage_as(ctx, sql, INGOT_SHADOW, &staged));
    run->shadow_rows = staged->rows;
    run->shadow_state = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, run->shadow_state, "definition", definition_hash(ctx));
    ingot_put_text(scope, run->shadow_state, "basis", ingot_find_changes(ctx)->basis);
    ingot_put(scope, run->shadow_state, "seen", ingot_find_changes(ctx)->seen);
    ingot_put_text(scope, run->shadow_state, "start", run->planned->window->start);
    ingot_put(scope, run->shadow_state, "clock", ingot_new_integer(scope, ctx->started_at));
    ingot_put(scope, run->shadow_state, "progress", run->planned->window->progress);
    INGOT_TRY(ingot_transact(ctx, 0, note_batch, run));
    run->next = 1;
    return ingot_find_shadow(ctx, &run->target);
}

static ingot_status resume_shadow(ingot_ctx *ctx, batch_run *run)
{
    run->shadow_state = ingot_copy_value(ctx->scope, ingot_get(ingot_state(ctx), "shadow"));
    ingot_relation *shadow = INGOT_CLONE(ctx->scope, ingot_relation, run->target);
    shadow->rows = ingot_get_integer(run->shadow_state, "rows", 0);
    run->target = shadow;
    ingot_log(ctx, INGOT_LOG_INFO, "resuming the rebuild at %s",
              ingot_get_text(run->shadow_state, "resume", "its end"));
    /* A shadow of release 0.1 may hold some of the NULL cursors that the last batch will bring. */
    if (ingot_get(run->shadow_state, "finished") == NULL) {
        INGOT_TRY(ingot_remove_null_cursors(ctx, run->planned->window->column, &run->target));
    }
    run->shadow_rows = run->target->rows;
    return INGOT_OK;
}

typedef struct shadow_write {
    batch_run run; /* a copy, since the transaction may be run again */
    const ingot_relation *source;
    int64_t rows;
} shadow_write;

static ingot_status append_and_note(ingot_ctx *ctx, void *argument)
{
    shadow_write *step = argument;
    const ingot_write append = {
        .size = sizeof append, .target = step->run.target, .source = step->source};
    INGOT_TRY(ingot_write_rows(ctx, &append, &step->rows));
    batch_run after = step->run;
    after.shadow_rows += step->rows;
    return note_batch(ctx, &after);
}

static ingot_status shadow_batch(ingot_ctx *ctx, void *argument)
{
    batch_run *run = argument;
    shadow_write step = {.run = *run};
    const char *sql = NULL;
    INGOT_TRY(ingot_render_window(ctx, run->planned->batches.items[run->next], &sql));
    INGOT_TRY(ingot_source_to_append(ctx, sql, false, &step.source));
    INGOT_TRY(ingot_transact(ctx, 0, append_and_note, &step));
    run->shadow_rows += step.rows;
    return ingot_discard(ctx, step.source);
}

/* Keeps one row for each key of the shadow table, and audits the result. */
static ingot_status finish_shadow(ingot_ctx *ctx, const batch_run *run,
                                  const ingot_relation **finished)
{
    ingot_relation *shadow = INGOT_CLONE(ctx->scope, ingot_relation, run->target);
    shadow->rows = run->shadow_rows;
    ingot_window *whole = INGOT_CLONE(ctx->scope, ingot_window, run->planned->window);
    whole->start = ingot_get_text(run->shadow_state, "start", NULL);

    ingot_write write = write_of(ctx, run->model);
    write.source = shadow;
    INGOT_TRY(ingot_collapse(ctx, &write, ingot_batch_order(ctx, whole), finished));
    return ctx->run_audits(ctx, *finished, NULL);
}

static ingot_status promote_shadow(ingot_ctx *ctx, const batch_run *run)
{
    const ingot_relation *finished = NULL;
    const ingot_status status = finish_shadow(ctx, run, &finished);
    if (status == INGOT_FAILED) {
        /* The rows are at fault, so the next run must read them again instead of resuming. */
        ingot_error *fault = ctx->scope->error;
        INGOT_TRY(ingot_transact(ctx, 0, forget_shadow, NULL));
        ctx->scope->error = fault;
    }
    INGOT_TRY(status);
    ingot_set_state(ctx, NULL, ingot_get(run->shadow_state, "progress"));
    ingot_set_state(ctx, "clock", ingot_get(run->shadow_state, "clock"));
    ingot_set_state(ctx, "seen", ingot_get(run->shadow_state, "seen"));
    return ingot_promote(ctx, finished);
}

ingot_status microbatch_rebuild(ingot_ctx *ctx, const header *model, const run_window *planned)
{
    batch_run run = {.model = model, .planned = planned, .target = planned->shadow};
    if (ctx->immediate) {
        return rebuild_in_place(ctx, &run);
    }
    if (planned->shadow != NULL) {
        INGOT_TRY(resume_shadow(ctx, &run));
    } else {
        INGOT_TRY(open_shadow(ctx, &run));
    }
    const size_t allowed = batches_allowed(ctx, planned);
    INGOT_TRY(run_batches(ctx, &run, allowed, shadow_batch));
    if (allowed < planned->batches.count) {
        ingot_fail(ctx->scope, "batch_limit",
                   "--max-microbatches stopped the rebuild of \"%s\" after %zu of %zu batches",
                   ctx->model, allowed, planned->batches.count);
        return ingot_hint(ctx->scope, "nothing was published; the same command goes on from there");
    }
    return promote_shadow(ctx, &run);
}
