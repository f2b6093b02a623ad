#include "known_rows.h"

#include "pairing.h"

/* In a type that holds both sides, a value hashes alike in the query and in the table. The
 * watermark's column comes last, since it tells no rows apart. */
static ingot_columns choose_hashed(const reading *self, bool has_table)
{
    ingot_ctx *ctx = self->ctx;
    ingot_columns hashed = {0};
    for (int last = 0; last <= 1; last++) {
        for (size_t i = 0; i < self->staged->columns.count; i++) {
            const ingot_column *given = self->staged->columns.items[i];
            if ((given == self->column) != last) {
                continue;
            }
            const ingot_column *stored =
                has_table ? ingot_find_column(&ctx->existing->columns, given->name) : NULL;
            const char *type =
                stored != NULL ? ctx->adapter->engine->widen(ctx->scope, stored, given) : NULL;
            const bool is_stored = type != NULL && ingot_equal(type, stored->type);
            ingot_column *column =
                INGOT_CLONE(ctx->scope, ingot_column, is_stored ? stored : given);
            column->name = given->name;
            column->type = type != NULL ? type : given->type;
            INGOT_PUSH(ctx->scope, hashed, column);
        }
    }
    return hashed;
}

ingot_status known_rows_choose_columns(reading *self, bool has_table)
{
    ingot_ctx *ctx = self->ctx;
    self->hashed = self->known_by = choose_hashed(self, has_table);
    if (ctx->unique_key.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_require_columns(ctx->scope, &self->hashed, ctx->options, "unique_key"));
    self->known_by = (ingot_columns){0};
    for (size_t i = 0; i < ctx->unique_key.count; i++) {
        INGOT_PUSH(ctx->scope, self->known_by,
                   ingot_find_column(&self->hashed, ctx->unique_key.items[i]));
    }
    if (ingot_find_column(&self->known_by, self->column->name) == NULL) {
        INGOT_PUSH(ctx->scope, self->known_by,
                   ingot_find_column(&self->hashed, self->column->name));
    }
    return INGOT_OK;
}

static ingot_status hash_set(ingot_ctx *ctx, const row_set *set, size_t count,
                             const ingot_value **state)
{
    hashed_rows rows = hashes_lay_out(ctx->scope, &set->columns, count);
    INGOT_TRY(count == 0 ? INGOT_OK : hashes_read(ctx, set, &rows, &rows));
    *state = hashes_to_state(ctx->scope, &rows);
    return INGOT_OK;
}

ingot_status known_rows_of_stage(const reading *self, const subset *rows, const ingot_value **state)
{
    return hash_set(self->ctx, &(row_set){self->staged, rows->condition, self->known_by},
                    rows->count, state);
}

ingot_status known_rows_of_table(const reading *self, const char *condition,
                                 const ingot_value **state)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    row_set set = {ctx->existing, condition};
    const ingot_rows *counted = NULL;
    for (size_t i = 0; i < self->known_by.count; i++) {
        if (ingot_find_column(&ctx->existing->columns, self->known_by.items[i]->name) != NULL) {
            INGOT_PUSH(scope, set.columns, self->known_by.items[i]);
        }
    }
    INGOT_TRY(ingot_query(
        ctx->adapter,
        ingot_sql(scope, "SELECT COUNT(*) FROM %s WHERE %s", ctx->existing->sql, condition),
        &counted));
    return hash_set(ctx, &set, count_at(counted, 0), state);
}

/* Whether a second run of the query keeps none of the part's values, as with random(). */
static ingot_status is_volatile(reading *self, const subset *rows, const hashed_rows *given,
                                size_t part, bool *found)
{
    ingot_ctx *ctx = self->ctx;
    if (self->again == NULL) {
        INGOT_TRY(ingot_stage_as(ctx, self->sql, INGOT_DELTA, &self->again));
    }
    const hashed_rows first = {.count = given->count, .parts = {&given->parts.items[part], 1, 0}};
    hashed_rows second = {0};
    INGOT_TRY(
        hashes_read(ctx, &(row_set){self->again, rows->condition, self->hashed}, &first, &second));
    const pairing both = pairing_start(ctx->scope, &first, &second);
    *found = second.count > 0 && pairing_count_kept(&both, 0) == 0;
    return INGOT_OK;
}

/* Whether all of the part's values are times during this run. That is cheaper to check than
 * is_volatile. */
static ingot_status reads_clock(const reading *self, const subset *rows, const row_part *part,
                                bool *found)
{
    ingot_ctx *ctx = self->ctx;
    const char *is_ahead =
        ingot_is_ahead(ctx, ingot_find_column(&self->staged->columns, part->columns.items[0]));
    const ingot_rows *other = NULL;
    if (!part->is_time || is_ahead == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(ctx->scope,
                                    "SELECT 1 FROM %s WHERE (%s) AND %{is_not_true}((%s)) LIMIT 1",
                                    self->staged->sql, rows->condition, is_ahead),
                          &other));
    *found = other->count == 0;
    return INGOT_OK;
}

/* Finds the parts to ignore when rows are paired. All values of such a part have changed, because
 * it has another type now, reads the clock, or is volatile. Any other time column whose values have
 * all changed is `guessed` to have read the clock upstream. */
static ingot_status find_ignored(reading *self, const subset *rows, const pairing *pairs,
                                 bool *ignored, bool *guessed)
{
    for (size_t i = 0; i < pairs->given->parts.count; i++) {
        const row_part *part = &pairs->given->parts.items[i];
        if (pairing_count_kept(pairs, i) > 0 ||
            ingot_contains(&part->columns, self->column->name)) {
            continue;
        }
        ignored[i] = !ingot_equal(part->types, pairs->known->parts.items[i].types);
        INGOT_TRY(ignored[i] ? INGOT_OK : reads_clock(self, rows, part, &ignored[i]));
        INGOT_TRY(ignored[i] ? INGOT_OK : is_volatile(self, rows, pairs->given, i, &ignored[i]));
        *guessed |= part->is_time && !ignored[i];
        ignored[i] |= part->is_time;
    }
    return INGOT_OK;
}

static bool one_side_is_paired(const pairing *pairs)
{
    return pairs->pairs == pairs->known->count || pairs->pairs == pairs->given->count;
}

/* Without a key, a row that is gone and a row that is new may be one row that was updated. This
 * pairs them by guessing, and warns if it had to. */
static ingot_status pair_changed(reading *self, const subset *rows, bool may_change, pairing *pairs)
{
    bool *ignored = ingot_allocate(self->ctx->scope, pairs->given->parts.count + 1);
    bool guessed = false;
    size_t certain = pairs->pairs;
    INGOT_TRY(find_ignored(self, rows, pairs, ignored, &guessed));
    pairing_add_alike(pairs, ignored);
    certain = guessed ? certain : pairs->pairs;
    if (!may_change) {
        return INGOT_OK;
    }
    pairing_add_updated(pairs, ignored);
    if (pairs->pairs > certain || !one_side_is_paired(pairs)) {
        ingot_log(self->ctx, INGOT_LOG_WARNING,
                  "the query no longer gives some rows that were written at the watermark; of the "
                  "others there, %zu taken as changed and left out, and %zu added as new; a "
                  "unique_key tells them apart for certain",
                  pairs->pairs - certain, pairs->given->count - pairs->pairs);
    }
    return INGOT_OK;
}

static void add_late(reading *self, const subset *rows, const pairing *pairs)
{
    ingot_scope *scope = self->ctx->scope;
    const row_set set = {self->staged, rows->condition, self->hashed};
    ingot_names ids = {0};
    for (size_t row = 0; row < pairs->given->count; row++) {
        if (!pairs->given_paired[row]) {
            INGOT_PUSH(scope, ids, pairs->given->ids.items[row]);
        }
    }
    if (ids.count > 0) {
        ingot_append_sql(&self->late, "\nUNION ALL\n%s", hashes_select(scope, &set, &ids));
    }
    self->repeated += pairs->pairs;
}

/* State from before there was a key may have hashed it along with other columns. */
static bool holds_key(const reading *self, const hashed_rows *rows)
{
    size_t columns = 0;
    for (size_t i = 0; i < rows->parts.count; i++) {
        columns += rows->parts.items[i].columns.count;
    }
    return self->ctx->unique_key.count > 0 && columns == self->known_by.count;
}

ingot_status known_rows_take(reading *self, const subset *rows, bool may_change,
                             const ingot_value **state)
{
    ingot_scope *scope = self->ctx->scope;
    const row_set set = {self->staged, rows->condition, self->hashed, .needs_ids = true};
    const hashed_rows fitting = hashes_lay_out(scope, &self->known_by, rows->count);
    hashed_rows stored = hashes_from_state(scope, *state);
    stored = stored.count == 0 ? fitting : stored;
    hashed_rows known = hashes_limit(scope, &stored, &self->known_by);
    const bool by_key = holds_key(self, &known);
    known = by_key ? known : hashes_limit(scope, &stored, &self->hashed);

    hashed_rows given = {0};
    INGOT_TRY(hashes_read(self->ctx, &set, &known, &given));
    pairing pairs = pairing_start(scope, &known, &given);
    pairing_add_alike(&pairs, NULL);
    INGOT_TRY(by_key || one_side_is_paired(&pairs) ? INGOT_OK
                                                   : pair_changed(self, rows, may_change, &pairs));
    add_late(self, rows, &pairs);
    if (!hashes_have_same_parts(scope, &known, &fitting)) {
        return known_rows_of_stage(self, rows, state);
    }
    /* A row that has left the query may come back. */
    hashes_add(scope, &given, &known, pairs.known_paired);
    *state = hashes_to_state(scope, &given);
    return INGOT_OK;
}
