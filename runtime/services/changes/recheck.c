/*
 * Most edits are harmless, and one comparison shows that. Otherwise the data may have changed as
 * well as the logic, so the old logic runs too, and each column is judged alone: a column that
 * changed with the data then hides nothing. Whole rows are judged last, for values that have only
 * changed places.
 */
#include "services/changes/recheck.h"

#include "base/text.h"
#include "checks/columns.h"
#include "execute/query/describe.h"
#include "services/changes/clock_columns.h"
#include "services/changes/old_logic.h"
#include "services/changes/sample.h"
#include "services/changes/tally.h"
#include "services/cursor/axis.h"

/* A column is volatile if more than one in so many of its values is. A few may just have been
 * updated between two runs. */
enum { VOLATILE_SHARE = 10 };

typedef struct recheck {
    ingot_ctx *ctx;
    sample sample;
    ingot_columns compared;
    tally_sides sides;
    ingot_columns old_columns;
    ingot_comparison *result;
} recheck;

static bool is_float(const ingot_column *column)
{
    return ingot_scalar_family(column) == INGOT_FAMILY_FLOAT;
}

/* One row among several that can no longer be computed says little. */
static bool most_differ(const recheck *self, const ingot_rows *tally)
{
    const int64_t changed = tally_get(tally, TALLY_CHANGED);
    return changed * 2 > tally_get(tally, TALLY_PAIRED) &&
           (changed > 1 || self->sample.stored->rows == 1);
}

static ingot_status give_evidence(recheck *self, const tally_sides *sides,
                                  const ingot_columns *values, const ingot_rows *tally,
                                  tally_count which)
{
    ingot_scope *scope = self->ctx->scope;
    const char *lines = NULL;
    INGOT_TRY(tally_show(self->ctx, sides, values, which, &lines));
    self->result->evidence = ingot_format(
        scope, "%lld of the %s compared would differ%s\n%s", (long long)tally_get(tally, which),
        text_plural(scope, self->sample.stored->rows, "stored row"),
        which == TALLY_PROVED ? ", and the old logic still gives the stored values" : "", lines);
    return INGOT_OK;
}

/* The old logic is no witness for a column that it lacks. */
static bool can_prove(const recheck *self, const ingot_column *column)
{
    return self->sides.rows[SIDE_OLD] == NULL ||
           ingot_find_column(&self->old_columns, column->name) != NULL;
}

static bool is_volatile(const ingot_rows *tally)
{
    return tally_get(tally, TALLY_UNSTEADY) * VOLATILE_SHARE > tally_get(tally, TALLY_PAIRED);
}

/* A floating-point column is evidence only where it differs by far more than its rounding. */
static ingot_status judge_floats(recheck *self)
{
    tally_sides sides = self->sides;
    sides.approximate = true;
    for (size_t i = 0; i < self->compared.count && self->result->evidence == NULL; i++) {
        const ingot_columns alone = {&self->compared.items[i], 1, 0};
        if (alone.items[0]->family != INGOT_FAMILY_FLOAT || !can_prove(self, alone.items[0])) {
            continue;
        }
        const ingot_rows *tally = tally_queue(self->ctx, &sides, &alone);
        INGOT_TRY(ingot_flush(self->ctx->adapter));
        const bool is_proved = tally_get(tally, TALLY_PROVED) > 0;
        if (!is_volatile(tally) && (is_proved || most_differ(self, tally))) {
            INGOT_TRY(give_evidence(self, &sides, &alone, tally,
                                    is_proved ? TALLY_PROVED : TALLY_CHANGED));
        }
    }
    return INGOT_OK;
}

static bool proves_exactly(const recheck *self, const ingot_column *column)
{
    return !is_float(column) && can_prove(self, column);
}

/* Leaves the columns that would be the same on any run in `steady`. */
static ingot_status judge_columns(recheck *self, ingot_columns *steady)
{
    ingot_ctx *ctx = self->ctx;
    const ingot_columns *columns = &self->compared;
    INGOT_LIST(const ingot_rows *) tallies = {0};
    ingot_names clocks = {0};
    for (size_t i = 0; i < columns->count; i++) {
        INGOT_PUSH(ctx->scope, tallies,
                   tally_queue(ctx, &self->sides, &(ingot_columns){&columns->items[i], 1, 0}));
    }
    INGOT_TRY(clock_columns_find(ctx, columns, self->sides.rows[SIDE_STORED],
                                 self->sides.rows[SIDE_NEW], &clocks));
    INGOT_TRY(ingot_flush(ctx->adapter));
    for (size_t i = 0; i < tallies.count; i++) {
        const ingot_rows *tally = tallies.items[i];
        const ingot_columns alone = {&columns->items[i], 1, 0};
        if (is_volatile(tally)) {
            continue;
        }
        if (proves_exactly(self, alone.items[0]) && tally_get(tally, TALLY_PROVED) > 0) {
            return give_evidence(self, &self->sides, &alone, tally, TALLY_PROVED);
        }
        if (ingot_contains(&clocks, alone.items[0]->name)) {
            continue;
        }
        if (proves_exactly(self, alone.items[0]) && most_differ(self, tally)) {
            return give_evidence(self, &self->sides, &alone, tally, TALLY_CHANGED);
        }
        INGOT_PUSH(ctx->scope, *steady, alone.items[0]);
    }
    return INGOT_OK;
}

static ingot_status judge(recheck *self)
{
    ingot_ctx *ctx = self->ctx;
    ingot_columns steady = {0};
    ingot_columns proving = {0};
    INGOT_TRY(sample_stage_new(&self->sample, &self->sides.rows[SIDE_NEW_AGAIN]));
    INGOT_TRY(judge_columns(self, &steady));
    INGOT_TRY(judge_floats(self));
    for (size_t i = 0; i < steady.count; i++) {
        if (proves_exactly(self, steady.items[i])) {
            INGOT_PUSH(ctx->scope, proving, steady.items[i]);
        }
    }
    if (self->result->evidence != NULL || proving.count == 0) {
        return INGOT_OK;
    }
    const ingot_rows *whole = tally_queue(ctx, &self->sides, &steady);
    const ingot_rows *exact =
        proving.count == steady.count ? whole : tally_queue(ctx, &self->sides, &proving);
    INGOT_TRY(ingot_flush(ctx->adapter));
    if (tally_get(exact, TALLY_PROVED) > 0) {
        return give_evidence(self, &self->sides, &proving, exact, TALLY_PROVED);
    }
    if (tally_get(whole, TALLY_REPEATED) * 2 > self->sample.stored->rows) {
        return give_evidence(self, &self->sides, &steady, whole, TALLY_REPEATED);
    }
    /* Rows that the old logic gives too have only come late. */
    self->result->all_equal =
        tally_get(whole, TALLY_LOST) == 0 && tally_get(exact, TALLY_NOVEL) == 0;
    return INGOT_OK;
}

static ingot_status judge_with_old_logic(recheck *self, const old_logic *old)
{
    ingot_ctx *ctx = self->ctx;
    ingot_columns identity = {0};
    const ingot_names names = ingot_column_names(ctx->scope, &self->sides.identity);
    for (size_t i = 0; i < old->functions.count; i++) {
        INGOT_TRY(ctx->adapter->engine->define_function(ctx->adapter, old->functions.items[i]));
    }
    INGOT_TRY(describe_query(job_of(ctx), ctx->adapter, old->sql, &self->old_columns));
    INGOT_TRY(columns_pick(ctx->scope, &self->old_columns, &names, "key", &identity));
    for (size_t side = SIDE_OLD; side <= SIDE_OLD_AGAIN; side++) {
        INGOT_TRY(
            sample_stage_old(&self->sample, old->sql, &self->old_columns, &self->sides.rows[side]));
    }
    self->sides.old_is_whole = old->is_whole;
    return judge(self);
}

/* The rollback takes away the old functions. The old logic may well no longer run. */
static ingot_status explain_differences(recheck *self)
{
    ingot_ctx *ctx = self->ctx;
    const ingot_window *stretch = self->sample.stretch;
    const tally_sides without_old = self->sides;
    old_logic old;
    INGOT_TRY(old_logic_find(job_of(ctx),
                             cursor_bound(ctx->scope, stretch->binding, stretch->start),
                             cursor_bound(ctx->scope, stretch->binding, stretch->end), &old));
    if (old.sql != NULL) {
        INGOT_TRY(ingot_begin(ctx, INGOT_TRANSIENT));
        const ingot_status status = judge_with_old_logic(self, &old);
        ingot_rollback(ctx);
        if (status != INGOT_FAILED) {
            return status;
        }
        ingot_log(ctx, INGOT_LOG_DEBUG, "the old logic no longer runs: %s",
                  ctx->scope->error->message);
        ctx->scope->error = NULL;
        self->sides = without_old;
    }
    return judge(self);
}

static ingot_status compare(recheck *self)
{
    ingot_ctx *ctx = self->ctx;
    const sample *taken = &self->sample;
    self->compared = columns_except(ctx->scope, &taken->shared, &taken->write->exclude_columns);
    self->sides = (tally_sides){.rows = {taken->stored}, .identity = taken->keys};
    if (taken->keys.count == 0) {
        INGOT_PUSH(ctx->scope, self->sides.identity,
                   ingot_find_column(&taken->shared, taken->window->column));
    }
    INGOT_TRY(sample_stage_new(taken, &self->sides.rows[SIDE_NEW]));
    const ingot_rows *tally = tally_queue(ctx, &self->sides, &self->compared);
    INGOT_TRY(ingot_flush(ctx->adapter));
    self->result->all_equal = tally_get(tally, TALLY_LOST) == 0 &&
                              (tally_get(tally, TALLY_NOVEL) == 0 || !taken->is_complete);
    return self->result->all_equal ? INGOT_OK : explain_differences(self);
}

static bool gains_column(const sample *taken)
{
    return taken->given.count > taken->shared.count &&
           (taken->write->schema_policy & INGOT_ADD_COLUMNS) != 0;
}

ingot_status recheck_stored(ingot_ctx *ctx, const ingot_window *window, const ingot_write *write,
                            const ingot_comparison **comparison)
{
    recheck self = {.ctx = ctx,
                    .result = INGOT_MAKE(ctx->scope, ingot_comparison, .all_equal = true)};
    *comparison = self.result;
    ingot_status status = sample_take(ctx, window, write, &self.sample);
    if (status == INGOT_OK && self.sample.stretch != NULL) {
        status = compare(&self);
        self.result->all_equal &= self.sample.is_complete && !gains_column(&self.sample);
    }
    if (status != INGOT_FAILED) {
        return status;
    }
    /* Old data may break the new query. A fault that the window shares is reported by its write. */
    ingot_log(ctx, INGOT_LOG_INFO, "could not compute the stored rows again: %s",
              ctx->scope->error->message);
    ctx->scope->error = NULL;
    self.result->all_equal = false;
    return INGOT_OK;
}
