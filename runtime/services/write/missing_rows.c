/*
 * Rows are counted, not just looked up: a source that has a row three times, against a target that
 * has it twice, adds one. Both sides are stacked and partitioned, which treats NULLs as equal.
 */
#include "services/write/missing_rows.h"

#include "services/write/differences.h"

enum { MOST_LOOSE_TERMS = 64, TERMS_A_ROW = 1000 };

/* `_ingot_held` is 0 for the source's rows, and 1 for those of the target that pass `filter`. */
static const char *stack(ingot_scope *scope, const row_sides *sides, const char *filter)
{
    return ingot_sql(scope,
                     "SELECT %s, 0 AS _ingot_held FROM %s AS source\n"
                     "UNION ALL\n"
                     "SELECT %s, 1 FROM %s AS target WHERE %s",
                     columns_list(scope, &sides->columns, "source"), sides->source->sql,
                     columns_list(scope, &sides->columns, "target"), sides->target->sql, filter);
}

/* Returns the expressions by which rows are compared. Planning time grows with the square of their
 * number, so a long list is packed into a few row values. */
static const char *stacked_values(ingot_ctx *ctx, const ingot_columns *columns)
{
    ingot_scope *scope = ctx->scope;
    const ingot_names terms = differences_terms(ctx, columns, "stacked");
    if (terms.count <= MOST_LOOSE_TERMS) {
        return ingot_join(scope, &terms, ", ");
    }
    ingot_buffer rows = ingot_new_buffer(scope);
    for (size_t i = 0; i < terms.count; i += TERMS_A_ROW) {
        const size_t left = terms.count - i;
        const ingot_names part = {terms.items + i, left < TERMS_A_ROW ? left : TERMS_A_ROW, 0};
        ingot_separate(&rows, ", ");
        ingot_append_sql(&rows, "%{row}(%s)", ingot_join(scope, &part, ", "));
    }
    return rows.text;
}

/* Whether a source row is beyond the number of its copies that the target holds. Copies agree in
 * the expressions of `list`. */
static const char *is_surplus(ingot_scope *scope, const char *list, const char *order)
{
    return ingot_sql(scope,
                     "ROW_NUMBER() OVER (PARTITION BY %s ORDER BY _ingot_held%s)\n"
                     "    > SUM(_ingot_held) OVER (PARTITION BY %s)",
                     list, order, list);
}

static const char *surplus_rows(ingot_ctx *ctx, const row_sides *sides, const char *identity,
                                const char *stacked)
{
    ingot_scope *scope = ctx->scope;
    const char *values = stacked_values(ctx, &sides->columns);
    const char *order = "";
    if (!ingot_equal(identity, values)) {
        /* Among rows with the same identity, those that match a target row in every column are the
         * first to count as already stored. */
        stacked = ingot_sql(scope, "SELECT stacked.*, %s AS _ingot_unlike\nFROM %Q AS stacked",
                            is_surplus(scope, values, ""), stacked);
        order = ", _ingot_unlike";
    }
    return ingot_sql(scope,
                     "SELECT %s\n"
                     "FROM (\n"
                     "    SELECT stacked.*, %s AS _ingot_surplus\n"
                     "    FROM %Q AS stacked\n"
                     ") AS counted\n"
                     "WHERE _ingot_held = 0 AND _ingot_surplus",
                     columns_list(scope, &sides->columns, "counted"),
                     is_surplus(scope, identity, order), stacked);
}

ingot_status missing_rows_by_key(ingot_ctx *ctx, const row_sides *sides, keyset *keys,
                                 const char **query)
{
    ingot_scope *scope = ctx->scope;
    bool repeated = false;
    INGOT_TRY(keys_find_repeats(ctx, sides->source, keys, &repeated));
    const char *match = keys_match(ctx, keys, "target", "source");
    if (repeated) {
        const char *shares_key = ingot_sql(scope, "EXISTS (SELECT 1 FROM %s AS source WHERE %s)",
                                           sides->source->sql, match);
        *query = surplus_rows(ctx, sides, keys_list(scope, &keys->columns, "stacked"),
                              stack(scope, sides, shares_key));
    } else {
        *query = ingot_sql(scope,
                           "SELECT %s\n"
                           "FROM %s AS source\n"
                           "WHERE NOT EXISTS (SELECT 1 FROM %s AS target WHERE %s)",
                           columns_list(scope, &sides->columns, "source"), sides->source->sql,
                           sides->target->sql, match);
    }
    return INGOT_OK;
}

/* Fails if, at one value of the cursor, the query both lacks a stored row and gives a new one.
 * Without a key, nothing tells whether those are one row that has changed. */
static ingot_status require_stable_rows(ingot_ctx *ctx, const char *stacked,
                                        const ingot_columns *identity, const ingot_column *cursor)
{
    ingot_scope *scope = ctx->scope;
    const char *sql =
        ingot_sql(scope,
                  "SELECT cursor_value\n"
                  "FROM (\n"
                  "    SELECT stacked.%I AS cursor_value, SUM(1 - 2 * _ingot_held) AS surplus\n"
                  "    FROM %Q AS stacked\n"
                  "    GROUP BY stacked.%I, %s\n"
                  ") AS counted\n"
                  "GROUP BY cursor_value\n"
                  "HAVING MIN(surplus) < 0 AND MAX(surplus) > 0\n"
                  "LIMIT 1",
                  cursor->name, stacked, cursor->name, stacked_values(ctx, identity));
    const ingot_rows *unclear = NULL;
    INGOT_TRY(ingot_query(ctx->adapter, sql, &unclear));
    if (unclear->count == 0) {
        return INGOT_OK;
    }
    ingot_fail_at(scope, ingot_place_of(ctx->options, "cursor"), "key_required",
                  "model \"%s\" needs a unique_key to tell new rows from those it already has",
                  ctx->model);
    ingot_detail(scope,
                 "where %s = %s, the query lacks some stored rows and gives others, which may be "
                 "new rows or the same ones with other values",
                 cursor->name, ingot_cell(unclear, 0, 0));
    return ingot_hint(scope, "add `unique_key [...]` to its header");
}

ingot_status missing_rows_by_value(ingot_ctx *ctx, const row_sides *sides,
                                   const ingot_columns *identity, const char *window,
                                   const ingot_column *cursor, const char **query)
{
    const char *stacked = stack(ctx->scope, sides, window == NULL ? "TRUE" : window);
    *query = surplus_rows(ctx, sides, stacked_values(ctx, identity), stacked);
    return cursor == NULL ? INGOT_OK : require_stable_rows(ctx, stacked, identity, cursor);
}
