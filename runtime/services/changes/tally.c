#include "services/changes/tally.h"

#include <stdlib.h>

#include "services/write/keys.h"

enum { MOST_SHOWN = 5, LONGEST_SHOWN = 200 };

static const char *const count_names[] = {"paired",  "lost",     "novel",   "proved",
                                          "changed", "unsteady", "repeated"};

/* `prefix_0, prefix_1`, each after `source.column AS` if `defining`. */
static const char *numbered(ingot_scope *scope, const ingot_columns *columns, const char *prefix,
                            bool defining)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        ingot_separate(&list, ", ");
        if (defining) {
            ingot_append_sql(&list, "%s AS ", keys_comparable(scope, columns->items[i], "source"));
        }
        ingot_append_format(&list, "%s_%zu", prefix, i);
    }
    return list.text;
}

/* SQL for `a = 1, b = NULL`. */
static const char *display(ingot_scope *scope, const ingot_columns *columns, const char *prefix)
{
    ingot_buffer text = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        ingot_separate(&text, " || ', ' || ");
        ingot_append_sql(&text, "%L || COALESCE(CAST(%s_%D AS %{varchar}), 'NULL')",
                         ingot_format(scope, "%s = ", columns->items[i]->name), prefix, (int64_t)i);
    }
    return ingot_sql(scope, "SUBSTR(%s, 1, %D)", text.text, (int64_t)LONGEST_SHOWN);
}

static const char *stacked(ingot_scope *scope, const tally_sides *sides,
                           const ingot_columns *values)
{
    ingot_buffer sql = ingot_new_buffer(scope);
    for (int64_t side = 0; side < SIDE_COUNT; side++) {
        if (sides->rows[side] != NULL) {
            ingot_separate(&sql, "\n        UNION ALL ");
            ingot_append_sql(&sql, "SELECT %D AS side, %s, %s FROM %s AS source", side,
                             numbered(scope, &sides->identity, "id", true),
                             numbered(scope, values, "value", true), sides->rows[side]->sql);
        }
    }
    return sql.text;
}

/* A second run that is not at hand counts as the first. */
static const char *side_counts(ingot_scope *scope, const tally_sides *sides)
{
    static const char *const names[] = {"held", "new_1", "new_2", "old_1", "old_2"};
    ingot_buffer counts = ingot_new_buffer(scope);
    for (int64_t side = 0; side < SIDE_COUNT; side++) {
        const bool is_second = side == SIDE_NEW_AGAIN || side == SIDE_OLD_AGAIN;
        ingot_append_sql(&counts, ",\n        COUNT(CASE WHEN side = %D THEN 1 END) AS %s",
                         side - (is_second && sides->rows[side] == NULL), names[side]);
    }
    return counts.text;
}

/* SQL: whether two sides' sums differ by more than rounding could explain. A sum near zero may be
 * all rounding, so the column's usual size counts too. */
static const char *far_apart(ingot_scope *scope, const char *one, const char *other)
{
    return ingot_sql(scope, "ABS(%s - %s) > 1e-3 * size + 1e-6 * usual + 1e-12", one, other);
}

/* The columns of by_identity, for a floating-point value. An identity's values are summed, and
 * compared where it has as many on both sides. */
static const char *by_sums(ingot_scope *scope, const tally_sides *sides,
                           const ingot_columns *values)
{
    const char *identity = numbered(scope, &sides->identity, "id", false);
    const char *name = ingot_format(scope, "%s = ", values->items[0]->name);
    const char *differs = far_apart(scope, "was", "now_1");
    ingot_buffer sums = ingot_new_buffer(scope);
    static const char *const names[] = {"was", "now_1", "now_2", "then_1", "then_2"};
    for (int64_t side = 0; side < SIDE_COUNT; side++) {
        ingot_append_sql(
            &sums, ",\n        SUM(CASE WHEN side = %D THEN CAST(value_0 AS FLOAT8) END) AS %s",
            side, names[side]);
    }
    return ingot_sql(
        scope,
        "SELECT %s, %{least}(held, new_1) AS paired, 0 AS lost, 0 AS novel, 0 AS repeated,\n"
        "    CASE WHEN held = new_1 AND %s AND NOT (%s) THEN held ELSE 0 END AS proved,\n"
        "    CASE WHEN held = new_1 AND %s AND COALESCE(%s, TRUE) THEN held ELSE 0 END AS "
        "changed,\n"
        "    CASE WHEN %s OR %s THEN held ELSE 0 END AS unsteady,\n"
        "    %L || CAST(was AS %{varchar}) AS was, %L || CAST(now_1 AS %{varchar}) AS would_be\n"
        "FROM (\n"
        "    SELECT %s, SUM(ABS(CAST(value_0 AS FLOAT8))) / COUNT(DISTINCT side) AS size,\n"
        "        AVG(AVG(ABS(value_0))) OVER () AS usual%s%s\n"
        "    FROM (%s) AS stacked WHERE ABS(value_0) < 1e100\n"
        "    GROUP BY %s\n"
        ") AS by_sum",
        identity, differs, far_apart(scope, "was", "then_1"), differs,
        sides->old_is_whole ? far_apart(scope, "then_1", "now_1") : "TRUE",
        far_apart(scope, "now_1", "now_2"), far_apart(scope, "then_1", "then_2"), name, name,
        identity, side_counts(scope, sides), sums.text, stacked(scope, sides, values), identity);
}

/* One row for each identity. A stored NULL may only date from before its column, so it is no
 * change unless the old logic proves it. */
static const char *by_identity(ingot_scope *scope, const tally_sides *sides,
                               const ingot_columns *values, bool shown)
{
    if (sides->approximate) {
        return by_sums(scope, sides, values);
    }
    const char *identity = numbered(scope, &sides->identity, "id", false);
    const char *text = shown ? display(scope, values, "value") : "''";
    return ingot_sql(
        scope,
        "SELECT %s, %{least}(SUM(held), SUM(new_1)) AS paired,\n"
        "    SUM(%{greatest}(held - new_1, 0)) AS lost,\n"
        "    SUM(%{greatest}(new_1 - %{greatest}(held, old_1), 0)) AS novel,\n"
        "    SUM(%{greatest}(%{least}(held, old_1, old_2) - %{greatest}(new_1, new_2), 0)) AS "
        "proved,\n"
        "    %{least}(SUM(CASE WHEN %s THEN %{greatest}(held - new_1, 0) ELSE 0 END),\n"
        "        SUM(%{greatest}(new_1 - %s, 0))) AS changed,\n"
        "    %{greatest}(%{least}(SUM(%{greatest}(new_1 - new_2, 0)), SUM(%{greatest}(new_2 - "
        "new_1, 0))),\n"
        "        %{least}(SUM(%{greatest}(old_1 - old_2, 0)), SUM(%{greatest}(old_2 - old_1, 0)))) "
        "AS "
        "unsteady,\n"
        "    SUM(CASE WHEN %{least}(new_1, new_2) > %{greatest}(held, old_1, old_2) THEN held ELSE "
        "0 "
        "END)\n"
        "        AS repeated,\n"
        "    MIN(CASE WHEN held > new_1 THEN %s END) AS was,\n"
        "    MIN(CASE WHEN new_1 > held THEN %s END) AS would_be\n"
        "FROM (\n"
        "    SELECT %s, %s%s\n"
        "    FROM (%s) AS stacked\n"
        "    GROUP BY %s, %s\n"
        ") AS by_value\n"
        "GROUP BY %s",
        identity, values->count == 1 ? "value_0 IS NOT NULL" : "TRUE",
        sides->old_is_whole ? ingot_sql(scope, "%{greatest}(held, old_1)") : "held", text, text,
        identity, numbered(scope, values, "value", false), side_counts(scope, sides),
        stacked(scope, sides, values), identity, numbered(scope, values, "value", false), identity);
}

const ingot_rows *tally_queue(ingot_ctx *ctx, const tally_sides *sides, const ingot_columns *values)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer sums = ingot_new_buffer(scope);
    for (size_t i = 0; i < TALLY_COUNTS; i++) {
        ingot_separate(&sums, ", ");
        ingot_append_sql(&sums, "COALESCE(SUM(%s), 0)", count_names[i]);
    }
    return ingot_queue_query(ctx->adapter,
                             ingot_sql(scope, "SELECT %s\nFROM %Q AS by_identity", sums.text,
                                       by_identity(scope, sides, values, false)),
                             NULL, 0);
}

int64_t tally_get(const ingot_rows *tally, tally_count which)
{
    return strtoll(ingot_cell(tally, 0, which), NULL, 10);
}

ingot_status tally_show(ingot_ctx *ctx, const tally_sides *sides, const ingot_columns *values,
                        tally_count which, const char **lines)
{
    ingot_scope *scope = ctx->scope;
    const ingot_rows *rows = NULL;
    INGOT_TRY(
        ingot_query(ctx->adapter,
                    ingot_sql(scope,
                              "SELECT %s, was, would_be\nFROM %Q AS by_identity\n"
                              "WHERE %s > 0 ORDER BY %s LIMIT %D",
                              display(scope, &sides->identity, "id"),
                              by_identity(scope, sides, values, true), count_names[which],
                              numbered(scope, &sides->identity, "id", false), (int64_t)MOST_SHOWN),
                    &rows));
    ingot_buffer text = ingot_new_buffer(scope);
    for (size_t i = 0; i < rows->count; i++) {
        const char *would_be = ingot_cell(rows, i, 2);
        ingot_separate(&text, "\n");
        if (which == TALLY_REPEATED) {
            ingot_append_format(&text, "%s: a stored row is now given more often",
                                ingot_cell(rows, i, 0));
        } else if (would_be == NULL) {
            ingot_append_format(&text, "%s: a stored row is no longer given",
                                ingot_cell(rows, i, 0));
        } else {
            ingot_append_format(&text, "%s: stored %s; now %s", ingot_cell(rows, i, 0),
                                ingot_cell(rows, i, 1), would_be);
        }
    }
    *lines = text.text;
    return INGOT_OK;
}
