/*
 * A row past the watermark is new. Three kinds of row are read on every run, and only their hashes
 * tell whether they are: the ties, which are at the watermark; the strays, whose value is NULL or
 * infinite; and the rows ahead, which were dated in the future and so did not move the watermark.
 * The hashes are in the state, because others may drain the table.
 */
#include "new_rows.h"

#include "known_rows.h"
#include "late_commits.h"

/* If more rows than this are dated in the future, that is taken as intended, and the watermark
 * follows them. */
enum { MOST_AHEAD = 100000 };

/* The staged rows, divided by their position relative to the watermark. */
typedef struct row_groups {
    size_t total;
    subset behind; /* read again for a late commit */
    subset ties;
    subset strays;
    subset were_ahead; /* past the watermark, at a value that the last run found ahead */
    subset ahead;
    subset next_ties;
    const char *greatest;
    const char *checksum; /* of the ties */
    const char *next_checksum;
    bool moves_on;
} row_groups;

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

/* SQL for the query's engine, whose dialect may not be the destination's. */
static const char *rows_up_to(ingot_ctx *ctx, const char *sql, const ingot_column *column,
                              const char *greatest)
{
    ingot_scope *scope = ctx->scope;
    const ingot_dialect *own = ingot_use_dialect(scope, ctx->query_adapter->engine->sql_dialect);
    const char *rows =
        ingot_sql(scope, "SELECT * FROM %Q AS marked_rows\nWHERE %I <= %s OR %s", sql, column->name,
                  ingot_literal(scope, column, greatest), ingot_is_stray(ctx, column));
    ingot_use_dialect(scope, own);
    return rows;
}

/* Sets `*greatest` only where the query's engine must find it. */
static ingot_status stage(reading *self, const watermark *mark, const ingot_value *ended,
                          uint32_t flags, const ingot_relation **staged, const char **greatest)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    const char *from = ended != NULL ? ingot_get_text(ended, "from", NULL) : mark->value;
    const bool inclusive = ended != NULL ? !ingot_get_boolean(ended, "strict", false)
                                         : mark->ties != NULL || mark->from_table;
    INGOT_TRY(ingot_rows_past(ctx, mark->column, from, inclusive, &self->sql));
    if (has_own_order(ctx, mark->column)) {
        INGOT_TRY(ingot_read_mark(ctx, query_of(scope, self->sql, -1), mark->column, greatest));
        self->sql = rows_up_to(ctx, self->sql, mark->column, *greatest);
    }
    INGOT_TRY(ingot_stage_as(ctx, self->sql, flags, staged));
    self->staged = *staged;
    if ((*staged)->columns.count == 0) {
        const char *all = ingot_sql(scope, "SELECT * FROM %s", (*staged)->sql);
        INGOT_TRY(ingot_inspect(ctx, query_of(scope, all, -1), &self->staged));
    }
    self->column = ingot_find_column(&self->staged->columns, mark->column->name);
    return known_rows_choose_columns(self, (flags & INGOT_DELTA) != 0);
}

static const char *rows_at(const reading *self, const char *value)
{
    return value == NULL ? "FALSE"
                         : ingot_sql(self->ctx->scope, "%I %s %s", self->column->name,
                                     ingot_equality(self->column),
                                     ingot_literal(self->ctx->scope, self->column, value));
}

static const char *rows_that_were_ahead(const reading *self, const watermark *mark)
{
    ingot_scope *scope = self->ctx->scope;
    if (mark->ahead_values == NULL) {
        return "FALSE";
    }
    ingot_buffer list = ingot_new_buffer(scope);
    char *rest = ingot_copy(scope, mark->ahead_values);
    while (rest != NULL) {
        ingot_separate(&list, ", ");
        ingot_append_sql(&list, "CAST(%L AS %s)", strsep(&rest, ","), self->column->type);
    }
    return ingot_sql(scope, "%I IN (%s)", self->column->name, list.text);
}

static const char *checksum_of(const reading *self, const char *condition)
{
    return hashes_checksum(self->ctx->scope, &(row_set){self->staged, condition, self->known_by});
}

/* One statement finds the greatest value and counts each subset. Some types have no MAX. */
static ingot_status count_rows(const reading *self, bool finds_greatest, row_groups *rows)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    const char *name = self->column->name;
    subset next = {finds_greatest
                       ? ingot_sql(scope, "%I %s (SELECT greatest_value FROM _ingot_mark)", name,
                                   ingot_equality(self->column))
                       : rows_at(self, rows->greatest)};
    subset *const subsets[] = {&rows->behind,     &rows->ties,  &rows->strays,
                               &rows->were_ahead, &rows->ahead, &next};
    ingot_buffer counts = ingot_new_buffer(scope);
    const ingot_rows *found = NULL;
    for (size_t i = 0; i < INGOT_COUNT(subsets); i++) {
        ingot_append_sql(&counts, ",\n    COUNT(CASE WHEN %s THEN 1 END)", subsets[i]->condition);
    }
    INGOT_TRY(ingot_query(
        ctx->adapter,
        ingot_sql(scope,
                  "WITH _ingot_mark %{materialized} (\n"
                  "    SELECT %I AS greatest_value FROM %s AS staged WHERE %s AND NOT (%s)\n"
                  "    ORDER BY 1 DESC LIMIT 1)\n"
                  "SELECT (SELECT greatest_value FROM _ingot_mark), %s,\n    %s,\n    COUNT(*)%s\n"
                  "FROM %s AS staged",
                  name, self->staged->sql, finite_rows(ctx, self->column, ">", NULL),
                  rows->ahead.condition, checksum_of(self, rows->ties.condition),
                  checksum_of(self, next.condition), counts.text, self->staged->sql),
        &found));
    enum { GREATEST, CHECKSUM, NEXT_CHECKSUM, TOTAL, SUBSETS };
    for (size_t i = 0; i < INGOT_COUNT(subsets); i++) {
        subsets[i]->count = count_at(found, SUBSETS + i);
    }
    rows->greatest = finds_greatest ? ingot_cell(found, 0, GREATEST) : rows->greatest;
    rows->checksum = ingot_cell(found, 0, CHECKSUM);
    rows->next_checksum = ingot_cell(found, 0, NEXT_CHECKSUM);
    rows->total = count_at(found, TOTAL);
    rows->next_ties = (subset){rows_at(self, rows->greatest), next.count};
    rows->moves_on = rows->total >
                     rows->behind.count + rows->ties.count + rows->strays.count + rows->ahead.count;
    return INGOT_OK;
}

static ingot_status take_census(const reading *self, const watermark *mark, bool reads_behind,
                                row_groups *rows)
{
    ingot_ctx *ctx = self->ctx;
    const bool finds_greatest = !has_own_order(ctx, mark->column);
    const char *is_ahead = ingot_is_ahead(ctx, self->column);
    rows->behind.condition =
        reads_behind ? finite_rows(ctx, self->column, "<", mark->value) : "FALSE";
    rows->ties.condition = rows_at(self, mark->ties != NULL ? mark->value : NULL);
    rows->strays.condition = ingot_is_stray(ctx, self->column);
    rows->were_ahead.condition = rows_that_were_ahead(self, mark);
    rows->ahead.condition = is_ahead == NULL
                                ? "FALSE"
                                : ingot_sql(ctx->scope, "%s AND %s", is_ahead,
                                            finite_rows(ctx, self->column, ">", mark->value));
    INGOT_TRY(count_rows(self, finds_greatest, rows));
    if (rows->ahead.count <= MOST_AHEAD) {
        return INGOT_OK;
    }
    rows->ahead.condition = "FALSE";
    return count_rows(self, finds_greatest, rows);
}

static ingot_status list_values(ingot_ctx *ctx, const ingot_relation *relation,
                                const ingot_column *column, const char *condition,
                                const char **list)
{
    const ingot_rows *found = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(ctx->scope,
                                    "SELECT DISTINCT CAST(%I AS %{varchar})\n"
                                    "FROM %s AS listed WHERE %s ORDER BY 1",
                                    column->name, relation->sql, condition),
                          &found));
    ingot_names values = {0};
    for (size_t i = 0; i < found->count; i++) {
        if (ingot_cell(found, i, 0) != NULL) {
            INGOT_PUSH(ctx->scope, values, ingot_cell(found, i, 0));
        }
    }
    *list = values.count > 0 ? ingot_join(ctx->scope, &values, ",") : NULL;
    return INGOT_OK;
}

/* A watermark that was read from the table has that table's rows for its state. */
static ingot_status learn_from_table(const reading *self, watermark *mark)
{
    ingot_ctx *ctx = self->ctx;
    const ingot_column *stored = ingot_find_column(&ctx->existing->columns, self->column->name);
    if (mark->value != NULL) {
        INGOT_TRY(known_rows_of_table(self, rows_at(self, mark->value), &mark->ties));
    }
    if (stored == NULL || ingot_is_ahead(ctx, stored) == NULL) {
        return INGOT_OK;
    }
    const char *past = finite_rows(ctx, stored, ">", mark->value);
    INGOT_TRY(list_values(ctx, ctx->existing, stored, past, &mark->ahead_values));
    return mark->ahead_values == NULL ? INGOT_OK : known_rows_of_table(self, past, &mark->ahead);
}

static ingot_status take_strays(reading *self, const subset *strays, watermark *mark)
{
    ingot_ctx *ctx = self->ctx;
    if (strays->count == 0) {
        return INGOT_OK;
    }
    if (mark->strays == NULL) {
        const ingot_column *stored = ingot_find_column(&ctx->existing->columns, self->column->name);
        INGOT_TRY(known_rows_of_table(self, stored != NULL ? ingot_is_stray(ctx, stored) : "FALSE",
                                      &mark->strays));
    }
    return known_rows_take(self, strays, false, &mark->strays);
}

/* The ties are mostly as they were, which their checksum shows without fetching their hashes. */
static ingot_status take_ties(reading *self, const row_groups *rows, watermark *mark)
{
    if (rows->ties.count == 0 || ingot_equal(rows->checksum, mark->checksum)) {
        self->repeated += rows->ties.count;
        return INGOT_OK;
    }
    mark->checksum = rows->checksum;
    return known_rows_take(self, &rows->ties, true, &mark->ties);
}

static ingot_status move_on(const reading *self, const row_groups *rows, watermark *mark)
{
    if (rows->moves_on) {
        mark->value = rows->greatest;
        mark->checksum = rows->next_checksum;
        INGOT_TRY(known_rows_of_stage(self, &rows->next_ties, &mark->ties));
    }
    mark->ahead = NULL;
    mark->ahead_values = NULL;
    if (rows->ahead.count == 0) {
        return INGOT_OK;
    }
    INGOT_TRY(known_rows_of_stage(self, &rows->ahead, &mark->ahead));
    return list_values(self->ctx, self->staged, self->column, rows->ahead.condition,
                       &mark->ahead_values);
}

static ingot_status take_subsets(reading *self, const row_groups *rows, const late_commits *commits,
                                 watermark *mark)
{
    const watermark before = *mark;
    INGOT_TRY(take_ties(self, rows, mark));
    if (rows->were_ahead.count > 0) {
        INGOT_TRY(known_rows_take(self, &rows->were_ahead, true, &mark->ahead));
    }
    const size_t staged = rows->total - rows->behind.count - rows->strays.count;
    INGOT_TRY(late_commits_take(self, commits, &before, &rows->behind,
                                (usual_rows){staged, staged - self->repeated}, &mark->open));
    return take_strays(self, &rows->strays, mark);
}

ingot_status new_rows_stage(ingot_ctx *ctx, watermark *mark, uint32_t flags,
                            const ingot_relation **rows)
{
    ingot_scope *scope = ctx->scope;
    reading self = {.ctx = ctx, .late = ingot_new_buffer(scope)};
    late_commits commits = {0};
    row_groups found = {0};
    INGOT_TRY(has_own_order(ctx, mark->column) ? INGOT_OK : late_commits_find(ctx, mark, &commits));
    INGOT_TRY(stage(&self, mark, commits.ended, flags, rows, &found.greatest));
    INGOT_TRY(mark->from_table ? learn_from_table(&self, mark) : INGOT_OK);
    INGOT_TRY(take_census(&self, mark, commits.ended != NULL, &found));
    INGOT_TRY(take_subsets(&self, &found, &commits, mark));
    INGOT_TRY(move_on(&self, &found, mark));
    if (self.repeated > 0) {
        const char *sql =
            ingot_sql(scope, "SELECT * FROM %s WHERE %{is_not_true}((%s OR %s OR %s OR %s))%s",
                      self.staged->sql, found.behind.condition, found.ties.condition,
                      found.strays.condition, found.were_ahead.condition, self.late.text);
        ingot_relation *others = INGOT_CLONE(
            scope, ingot_relation, query_of(scope, sql, (int64_t)(found.total - self.repeated)));
        others->columns = self.staged->columns;
        *rows = others;
    }
    return INGOT_OK;
}
