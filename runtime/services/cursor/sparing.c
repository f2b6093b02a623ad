/*
 * Outside a window's condition, the staged rows still replace those of their key, or else those of
 * their value of the cursor. So values are compared first, as multisets of rows:
 *
 * - Where an input has lost rows, a value stays as it is unless the query gives all its stored
 * rows. A row that has a key and that no others went into is whole, so it is always written.
 * - Before the ordinary window, it stays if the query gives fewer rows. An append cannot tell a
 *   changed row from a new one, so it follows the first rule there.
 */
#include "services/cursor/sparing.h"

#include <stdlib.h>

#include "base/text.h"
#include "services/cursor/axis.h"
#include "services/cursor/marks.h"
#include "services/cursor/mentions.h"
#include "services/cursor/reading.h"
#include "services/cursor/starts.h"
#include "services/write/differences.h"
#include "services/write/plan.h"

#define VALUE "_ingot_cursor"

typedef struct sparing {
    ingot_ctx *ctx;
    const ingot_window *window;
    const ingot_relation *target;
    const ingot_relation *staged;

    /* Conditions on VALUE, each NULL if there is no such value. */
    const char *doubted; /* all its stored rows must be given */
    const char *counted; /* as many rows must be given */
    const char *split;   /* as `doubted`, but passing it over would lose the newest rows */
} sparing;

static const char *before(const sparing *self, const char *bound)
{
    ingot_scope *scope = self->ctx->scope;
    return bound == NULL
               ? NULL
               : ingot_sql(scope, VALUE " < %s", cursor_bound(scope, self->window->binding, bound));
}

static const char *or_false(const char *condition)
{
    return condition != NULL ? condition : "FALSE";
}

static void choose_values(sparing *self)
{
    ingot_scope *scope = self->ctx->scope;
    const cursor_binding *binding = self->window->binding;
    const cursor_kept *kept = &binding->kept;
    const int32_t strategy = binding->cursor->strategy;
    const char *behind = before(self, kept->reached_from != NULL ? kept->reached_from
                                      : binding->reads_behind    ? binding->ordinary_start
                                                                 : NULL);
    if (self->ctx->unique_key.count > 0) {
        const bool combines =
            mentions_combine_rows(self->ctx->scope, job_of(self->ctx)->node->query->text);
        self->doubted = combines ? before(self, kept->intact_from) : NULL;
    } else if (strategy == INGOT_WRITE_APPEND_MISSING) {
        self->doubted = behind;
    } else if (strategy == INGOT_WRITE_DELETE_INSERT) {
        self->counted = behind;
        self->doubted = before(self, kept->intact_from);
        if (kept->strays) {
            self->doubted = ingot_sql(scope, "%s OR " VALUE " IS NULL", or_false(self->doubted));
        }
        if (kept->split != NULL) {
            self->split =
                ingot_sql(scope, VALUE " = %s", cursor_bound(scope, binding, kept->split));
        }
    }
}

/* The strays count as one value, NULL. */
static const char *side(const sparing *self, const ingot_relation *rows,
                        const ingot_columns *compared, int64_t surplus)
{
    ingot_scope *scope = self->ctx->scope;
    const ingot_column *cursor = self->window->binding->column;
    const char *value = ingot_sql(scope, "%I", cursor->name);
    return ingot_sql(
        scope,
        "SELECT * FROM (\n"
        "        SELECT CASE WHEN %s THEN %s END AS " VALUE ", %D AS _ingot_surplus%s\n"
        "        FROM %s AS side WHERE %s\n"
        "    ) AS side WHERE %s OR %s OR %s",
        marks_finite(scope, cursor, value), value, surplus,
        differences_outputs(scope, compared, &rows->columns), rows->sql, self->window->extent,
        or_false(self->doubted), or_false(self->counted), or_false(self->split));
}

/* A SELECT of the values that must stay, with how many rows the query has `given` and `gained`. */
static const char *values_to_keep(const sparing *self)
{
    ingot_scope *scope = self->ctx->scope;
    const ingot_columns compared =
        self->doubted == NULL && self->split == NULL
            ? (ingot_columns){0}
            : differences_common(scope, &self->target->columns, &self->staged->columns);
    ingot_names terms = differences_terms(self->ctx, &compared, "stacked");
    INGOT_PUSH(scope, terms, VALUE);
    return ingot_sql(
        scope,
        "SELECT " VALUE ", SUM(given) AS given, SUM(%{greatest}(-surplus, 0)) AS gained\n"
        "FROM (\n"
        "    SELECT " VALUE ", SUM(_ingot_surplus) AS surplus,\n"
        "        SUM(%{greatest}(-_ingot_surplus, 0)) AS given\n"
        "    FROM (%s\n    UNION ALL %s) AS stacked\n"
        "    GROUP BY %s\n"
        ") AS by_row\n"
        "GROUP BY " VALUE "\n"
        "HAVING (%s OR %s) AND MAX(surplus) > 0 OR SUM(surplus) > 0",
        side(self, self->target, &compared, 1), side(self, self->staged, &compared, -1),
        ingot_join(scope, &terms, ", "), or_false(self->doubted), or_false(self->split));
}

static ingot_status refuse_split(const sparing *self)
{
    ingot_ctx *ctx = self->ctx;
    const cursor_binding *binding = self->window->binding;
    ingot_fail_at(ctx->scope, binding->cursor->place, "key_required",
                  "replacing the rows of \"%s\" where %s = %s would lose some for good", ctx->model,
                  binding->column->name, binding->kept.split);
    ingot_detail(ctx->scope, "an input now holds only later rows of that period");
    return ingot_hint(ctx->scope,
                      "add a `unique_key` to keep both; to replace the period, write "
                      "`unique_key [%s], incremental_strategy delete_insert`",
                      binding->column->name);
}

enum { GIVEN, SPLIT, NOTED, FIRST_NOTED };

/* Rows that were only purged are no news, but what a parent took away may be. */
static ingot_status pass_over_values(sparing *self)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    const cursor_binding *binding = self->window->binding;
    const char *values = values_to_keep(self);
    const char *noted =
        ingot_sql(scope, "CASE WHEN %s THEN gained > 0 ELSE %s END", or_false(self->doubted),
                  binding->kept.reached_from != NULL ? "TRUE" : "given > 0");
    const ingot_rows *found = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope,
                                    "SELECT NULLIF(SUM(given), 0), MIN(CASE WHEN %s THEN 1 END),\n"
                                    "    SUM(CASE WHEN %s THEN 1 END),\n"
                                    "    MIN(CASE WHEN %s THEN " VALUE " END)\n"
                                    "FROM %Q AS kept",
                                    or_false(self->split), noted, noted, values),
                          &found));
    if (ingot_cell(found, 0, SPLIT) != NULL) {
        return refuse_split(self);
    }
    if (ingot_cell(found, 0, NOTED) != NULL) {
        const char *first = ingot_cell(found, 0, FIRST_NOTED);
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "passed over %s of \"%s\", from %s on, where the table holds rows that the query "
                  "no longer gives; a backfill replaces them",
                  text_plural(scope, strtoll(ingot_cell(found, 0, NOTED), NULL, 10), "value"),
                  binding->column->name, first != NULL ? first : "NULL");
    }
    if (ingot_cell(found, 0, GIVEN) == NULL) {
        return INGOT_OK;
    }
    const char *filter =
        ingot_sql(scope, "%I IN (SELECT " VALUE " FROM %Q AS kept)", binding->column->name, values);
    if (binding->kept.strays) {
        filter = ingot_sql(
            scope, "%s OR (%s) AND EXISTS (SELECT 1 FROM %Q AS kept WHERE " VALUE " IS NULL)",
            filter, marks_is_stray(ctx, binding->column), values);
    }
    int64_t rows = 0;
    return write_plan_remove_staged(ctx, filter, &self->staged, &rows);
}

/* `bound` is SQL, or NULL for none. */
static void narrow(sparing *self, const char *bound, bool with_strays)
{
    ingot_scope *scope = self->ctx->scope;
    const ingot_column *cursor = self->window->binding->column;
    ingot_window *narrower = INGOT_CLONE(scope, ingot_window, self->window);
    narrower->condition =
        ingot_sql(scope, "(%s) AND (%s OR %s)", narrower->condition,
                  marks_between(scope, cursor, ingot_sql(scope, "%I", cursor->name), bound, NULL),
                  with_strays ? marks_is_stray(self->ctx, cursor) : "FALSE");
    self->window = narrower;
}

/* Where no input tells, only the whole query knows where its rows start. That is slow to ask, but
 * it matters only if the table has a row to lose before the first staged one, and an input has lost
 * some. */
static ingot_status narrow_to_output(sparing *self)
{
    ingot_ctx *ctx = self->ctx;
    ingot_scope *scope = ctx->scope;
    const cursor_binding *binding = self->window->binding;
    const char *value = ingot_sql(scope, "%I", binding->column->name);
    const char *finite = marks_finite(scope, binding->column, value);
    const ingot_rows *found = NULL;
    INGOT_TRY(ingot_query(
        ctx->adapter,
        ingot_sql(scope,
                  "SELECT 1 FROM %s AS target WHERE (%s) AND %s\n"
                  "    AND COALESCE(%s < (SELECT MIN(%s) FROM %s AS fresh WHERE %s), TRUE) LIMIT 1",
                  self->target->sql, self->window->condition, finite, value, value,
                  self->staged->sql, finite),
        &found));
    bool has_lost = false;
    INGOT_TRY(found->count == 0 ? INGOT_OK : starts_have_risen(ctx, binding, &has_lost));
    if (!has_lost) {
        return INGOT_OK;
    }
    const char *whole = NULL;
    INGOT_TRY(reading_render_widest(ctx, binding, &whole));
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope, "SELECT %s FROM %s AS given WHERE %s",
                                    cursor_convert(scope, binding, binding->column,
                                                   ingot_sql(scope, "MIN(%s)", value)),
                                    cursor_output(scope, binding, whole), finite),
                          &found));
    narrow(self, cursor_bound(scope, binding, ingot_cell(found, 0, 0)),
           ingot_cell(found, 0, 0) != NULL);
    return INGOT_OK;
}

ingot_status sparing_apply(ingot_ctx *ctx, const ingot_relation *target,
                           const ingot_window **window, const ingot_relation **staged)
{
    const cursor_binding *binding = (*window)->binding;
    const cursor_kept *kept = &binding->kept;
    sparing self = {ctx, *window, target, *staged};
    if ((*window)->requested) {
        return INGOT_OK;
    }
    if (kept->replaces_from != NULL || kept->strays) {
        narrow(&self,
               kept->replaces_from == NULL ? NULL
                                           : cursor_bound(ctx->scope, binding, kept->replaces_from),
               !kept->strays);
    }
    if (kept->asks_output && binding->cursor->strategy == INGOT_WRITE_DELETE_INSERT) {
        INGOT_TRY(narrow_to_output(&self));
    }
    choose_values(&self);
    if (self.doubted != NULL || self.counted != NULL || self.split != NULL) {
        INGOT_TRY(pass_over_values(&self));
    }
    *window = self.window;
    *staged = self.staged;
    return INGOT_OK;
}
