/*
 * Every row past the watermark is new. Two kinds of row are read on every run, and only their
 * hashes tell whether they are: the ties, which are at the watermark, and the strays, whose value
 * is NULL or infinite. The hashes are in the state, because others may drain the table.
 */
#include "new_rows.h"

#include <stdlib.h>

#include "pairing.h"

typedef struct reading {
    ingot_ctx *ctx;
    const char *sql;
    const ingot_relation *staged; /* with its columns */
    const ingot_column *column;   /* the watermark's, among those */
    ingot_columns hashed;
    const ingot_relation *again; /* the same query, staged once more; NULL until it is needed */
    ingot_buffer late;           /* SQL that adds the new ties and strays to the other rows */
    size_t repeated;             /* how many staged rows were written before */
} reading;

/* The ties or the strays, as they are staged. */
typedef struct subset {
    const char *condition;
    size_t count;
} subset;

static row_set staged_set(const reading *self, const subset *rows)
{
    return (row_set){self->staged, rows->condition, self->hashed};
}

static size_t count_at(const ingot_rows *counts, size_t column)
{
    return strtoull(ingot_cell(counts, 0, column), NULL, 10);
}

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

static ingot_status hash_staged(const reading *self, const subset *rows, hashed_rows *hashed)
{
    const row_set set = staged_set(self, rows);
    *hashed = hashes_lay_out(self->ctx->scope, &self->hashed, rows->count);
    return rows->count == 0 ? INGOT_OK : hashes_read(self->ctx, &set, hashed, hashed);
}

/* Makes the state for the table's rows that pass the condition. */
static ingot_status hash_table(const reading *self, const char *condition,
                               const ingot_value **state)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    row_set set = {ctx->existing, condition};
    const ingot_rows *counted = NULL;
    for (size_t i = 0; i < self->hashed.count; i++) {
        if (ingot_find_column(&ctx->existing->columns, self->hashed.items[i]->name) != NULL) {
            INGOT_PUSH(scope, set.columns, self->hashed.items[i]);
        }
    }
    INGOT_TRY(ingot_query(
        ctx->adapter,
        ingot_sql(scope, "SELECT COUNT(*) FROM %s WHERE %s", ctx->existing->sql, condition),
        &counted));
    hashed_rows rows = hashes_lay_out(scope, &set.columns, count_at(counted, 0));
    INGOT_TRY(count_at(counted, 0) == 0 ? INGOT_OK : hashes_read(ctx, &set, &rows, &rows));
    *state = hashes_to_state(scope, &rows);
    return INGOT_OK;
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

/* A part says nothing of which row is which if all of its values have changed, and for a reason:
 * it is a time, as a column that reads the clock is; it has another type now; or it is volatile. */
static ingot_status find_ignored(reading *self, const subset *rows, const pairing *pairs,
                                 bool *ignored)
{
    for (size_t i = 0; i < pairs->given->parts.count; i++) {
        const row_part *part = &pairs->given->parts.items[i];
        if (pairing_count_kept(pairs, i) > 0) {
            continue;
        }
        ignored[i] = part->is_time || !ingot_equal(part->types, pairs->known->parts.items[i].types);
        INGOT_TRY(ignored[i] ? INGOT_OK : is_volatile(self, rows, pairs->given, i, &ignored[i]));
    }
    return INGOT_OK;
}

static ingot_status pair_rows(reading *self, const subset *rows, bool are_ties, pairing *pairs)
{
    pairing_add_alike(pairs, NULL);
    if (pairs->pairs == pairs->known->count || pairs->pairs == pairs->given->count) {
        return INGOT_OK;
    }
    bool *ignored = ingot_allocate(self->ctx->scope, pairs->given->parts.count + 1);
    INGOT_TRY(find_ignored(self, rows, pairs, ignored));
    pairing_add_alike(pairs, ignored);
    if (are_ties && pairs->pairs < pairs->known->count) {
        pairing_add_updated(pairs);
    }
    if (are_ties && pairs->pairs < pairs->known->count) {
        ingot_log(self->ctx, INGOT_LOG_WARNING,
                  "the query no longer gives %zu of the rows that were written at the watermark; "
                  "any of them that only changed is added again",
                  pairs->known->count - pairs->pairs);
    }
    return INGOT_OK;
}

static void add_late(reading *self, const subset *rows, const pairing *pairs)
{
    ingot_scope *scope = self->ctx->scope;
    const row_set set = staged_set(self, rows);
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

/* Adds the rows that `*state` does not know to the late ones, and makes it know them. */
static ingot_status take_unknown(reading *self, const subset *rows, bool are_ties,
                                 const ingot_value **state)
{
    ingot_scope *scope = self->ctx->scope;
    const row_set set = {self->staged, rows->condition, self->hashed, .needs_ids = true};
    const hashed_rows stored = hashes_from_state(scope, *state);
    const hashed_rows fitting = hashes_lay_out(scope, &self->hashed, rows->count);
    const hashed_rows known =
        stored.count == 0 ? fitting : hashes_limit(scope, &stored, &self->hashed);
    hashed_rows given = {0};
    INGOT_TRY(hashes_read(self->ctx, &set, &known, &given));
    pairing pairs = pairing_start(scope, &known, &given);
    INGOT_TRY(pair_rows(self, rows, are_ties, &pairs));
    add_late(self, rows, &pairs);

    if (hashes_have_same_parts(scope, &known, &fitting)) {
        /* A row that has left the query may come back. */
        hashes_add(scope, &given, &known, pairs.known_paired);
    } else {
        INGOT_TRY(hash_staged(self, rows, &given));
    }
    *state = hashes_to_state(scope, &given);
    return INGOT_OK;
}

static ingot_status take_strays(reading *self, const subset *strays, watermark *mark)
{
    ingot_ctx *ctx = self->ctx;
    if (strays->count == 0) {
        return INGOT_OK;
    }
    if (mark->strays == NULL) {
        const ingot_column *stored = ingot_find_column(&ctx->existing->columns, self->column->name);
        INGOT_TRY(hash_table(self, stored != NULL ? ingot_is_stray(ctx, stored) : "FALSE",
                             &mark->strays));
    }
    return take_unknown(self, strays, false, &mark->strays);
}

static ingot_status remember_ties(const reading *self, const subset *ties, watermark *mark)
{
    hashed_rows hashed = {0};
    INGOT_TRY(hash_staged(self, ties, &hashed));
    mark->ties = hashes_to_state(self->ctx->scope, &hashed);
    return INGOT_OK;
}

/* Unless there are more than were written, none is new. A few are hashed again, so that one which
 * has changed is still known when another arrives. */
static ingot_status take_ties(reading *self, const subset *ties, bool moves_on, watermark *mark)
{
    if (mark->from_table && mark->value != NULL) {
        INGOT_TRY(hash_table(self, ties->condition, &mark->ties));
    }
    const size_t written = (size_t)ingot_get_integer(mark->ties, "count", 0);
    if (ties->count > written) {
        return take_unknown(self, ties, true, &mark->ties);
    }
    self->repeated += ties->count;
    const bool are_same = ties->count > 0 && ties->count == written && !moves_on;
    return are_same && hashes_are_few(&self->hashed, written) ? remember_ties(self, ties, mark)
                                                              : INGOT_OK;
}

static const ingot_relation *query_of(ingot_scope *scope, const char *sql, int64_t rows)
{
    return INGOT_MAKE(scope, ingot_relation, .kind = INGOT_QUERY, .query = sql,
                      .sql = ingot_sql(scope, "%Q", sql), .rows = rows);
}

/* Two engines may sort text differently, so the one that filters the rows also finds their mark. */
static bool has_own_order(ingot_ctx *ctx, const ingot_column *column)
{
    const ingot_column *declared = ingot_find_column(&ctx->declared_columns, column->name);
    return ctx->query_adapter != ctx->adapter && (declared == NULL || declared->type == NULL) &&
           (column->family == INGOT_FAMILY_TEXT || column->family == INGOT_FAMILY_OTHER);
}

static ingot_status stage(reading *self, const watermark *mark, uint32_t flags,
                          const ingot_relation **staged, const char **greatest)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    const bool reads_ties = mark->ties != NULL || mark->from_table;
    const bool marks_first = has_own_order(ctx, mark->column);
    INGOT_TRY(ingot_rows_past(ctx, mark->column, mark->value, reads_ties, &self->sql));
    if (marks_first) {
        INGOT_TRY(ingot_read_mark(ctx, query_of(scope, self->sql, -1), mark->column, greatest));
        self->sql =
            ingot_sql(scope, "SELECT * FROM %Q AS marked_rows\nWHERE %I <= %L OR %s", self->sql,
                      mark->column->name, *greatest, ingot_is_stray(ctx, mark->column));
    }
    INGOT_TRY(ingot_stage_as(ctx, self->sql, flags, staged));
    self->staged = *staged;
    if ((*staged)->columns.count == 0) {
        const char *all = ingot_sql(scope, "SELECT * FROM %s", (*staged)->sql);
        INGOT_TRY(ingot_inspect(ctx, query_of(scope, all, -1), &self->staged));
    }
    self->column = ingot_find_column(&self->staged->columns, mark->column->name);
    self->hashed = choose_hashed(self, (flags & INGOT_DELTA) != 0);
    return marks_first ? INGOT_OK : ingot_read_mark(ctx, *staged, self->column, greatest);
}

static subset rows_at(const reading *self, const char *value)
{
    return (subset){value == NULL ? "FALSE"
                                  : ingot_sql(self->ctx->scope, "%I %s %L", self->column->name,
                                              ingot_equality(self->column), value)};
}

ingot_status new_rows_stage(ingot_ctx *ctx, watermark *mark, uint32_t flags,
                            const ingot_relation **rows)
{
    ingot_scope *scope = ctx->scope;
    reading self = {.ctx = ctx, .late = ingot_new_buffer(scope)};
    const char *greatest = NULL;
    const ingot_rows *counts = NULL;
    INGOT_TRY(stage(&self, mark, flags, rows, &greatest));

    subset ties = rows_at(&self, mark->ties != NULL || mark->from_table ? mark->value : NULL);
    subset next_ties = rows_at(&self, greatest);
    subset strays = {ingot_is_stray(ctx, self.column)};
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope,
                                    "SELECT COUNT(*), COUNT(*) FILTER (WHERE %s),\n"
                                    "    COUNT(*) FILTER (WHERE %s), COUNT(*) FILTER (WHERE %s)\n"
                                    "FROM %s AS staged",
                                    ties.condition, next_ties.condition, strays.condition,
                                    self.staged->sql),
                          &counts));
    const size_t total = count_at(counts, 0);
    ties.count = count_at(counts, 1);
    next_ties.count = count_at(counts, 2);
    strays.count = count_at(counts, 3);

    const bool moves_on = total > ties.count + strays.count;
    INGOT_TRY(take_ties(&self, &ties, moves_on, mark));
    INGOT_TRY(take_strays(&self, &strays, mark));
    if (moves_on) {
        mark->value = greatest;
        INGOT_TRY(remember_ties(&self, &next_ties, mark));
    }
    if (self.repeated > 0) {
        const char *sql =
            ingot_sql(scope, "SELECT * FROM %s WHERE (%s OR %s) IS NOT TRUE%s", self.staged->sql,
                      ties.condition, strays.condition, self.late.text);
        ingot_relation *others = INGOT_CLONE(
            scope, ingot_relation, query_of(scope, sql, (int64_t)(total - self.repeated)));
        others->columns = self.staged->columns;
        *rows = others;
    }
    return INGOT_OK;
}
