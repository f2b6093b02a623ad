#include "services/changes/moves.h"

#include <ingot/syntax.h>
#include <stdlib.h>

#include "services/calendar.h"
#include "services/cursor/marks.h"
#include "services/write/keys.h"

enum { NAME, LOW, HIGH };

static bool compares_with_source(const ingot_write *write, const ingot_column *stored)
{
    const ingot_column *given =
        stored == NULL ? NULL : ingot_find_column(&write->source->columns, stored->name);
    return given != NULL &&
           (given->family == stored->family || (calendar_holds(given) && calendar_holds(stored)));
}

static ingot_columns moving_columns(ingot_scope *scope, const ingot_write *write,
                                    const ingot_column *cursor)
{
    const ingot_columns written =
        columns_except(scope, &write->target->columns, &write->exclude_columns);
    const ingot_columns values = columns_except(scope, &written, &write->keys);
    ingot_columns moving = {0};
    for (size_t i = 0; i < values.count; i++) {
        const ingot_column *column = values.items[i];
        if ((column == cursor || calendar_holds(column)) && compares_with_source(write, column)) {
            INGOT_PUSH(scope, moving, column);
        }
    }
    return moving;
}

/* An index can serve only the plain comparison, so keys with a NULL are looked for apart. */
static const char *replaced_rows(ingot_ctx *ctx, const ingot_write *write,
                                 const ingot_columns *keys, const ingot_columns *moving)
{
    ingot_scope *scope = ctx->scope;
    const ingot_names names = ingot_column_names(scope, keys);
    ingot_buffer nulls = ingot_new_buffer(scope);
    for (size_t i = 0; i < names.count; i++) {
        ingot_separate(&nulls, " OR ");
        ingot_append_sql(&nulls, "%I IS NULL", names.items[i]);
    }
    const char *has_null = nulls.text;
    const char *rows = ingot_sql(scope, "SELECT %s FROM %s AS target",
                                 columns_list(scope, moving, "target"), write->target->sql);
    const char *source = write->source->sql;
    return ingot_sql(scope,
                     "%s\n    WHERE EXISTS (SELECT 1 FROM %s AS source WHERE %s)\n"
                     "    UNION ALL %s\n"
                     "    WHERE EXISTS (SELECT 1 FROM %s AS source WHERE %s) AND (%s)\n"
                     "        AND EXISTS (SELECT 1 FROM %s AS source WHERE %s)",
                     rows, source, keys_match(ctx, &(keyset){*keys}, "target", "source"), rows,
                     source, has_null, has_null, source,
                     keys_match(ctx, &(keyset){*keys, names}, "target", "source"));
}

/* Values are counted, since one key may have many rows. */
static const char *values_left(ingot_scope *scope, const ingot_write *write,
                               const ingot_column *column)
{
    return ingot_sql(scope,
                     "SELECT %L, CAST(MIN(place) AS %{varchar}), CAST(MAX(place) AS %{varchar})\n"
                     "FROM (\n"
                     "    SELECT place FROM (\n"
                     "        SELECT %I AS place, 1 AS surplus FROM _ingot_replaced\n"
                     "        UNION ALL SELECT %I, -1 FROM %s AS source\n"
                     "        WHERE EXISTS (SELECT 1 FROM _ingot_replaced)\n"
                     "    ) AS stacked WHERE %s GROUP BY place HAVING SUM(surplus) > 0\n"
                     ") AS vacated",
                     column->name, column->name, column->name, write->source->sql,
                     marks_finite(scope, column, "place"));
}

const ingot_rows *moves_queue(ingot_ctx *ctx, const ingot_write *write, const ingot_column *cursor)
{
    ingot_scope *scope = ctx->scope;
    const ingot_columns moving = moving_columns(scope, write, cursor);
    ingot_columns keys = {0};
    for (size_t i = 0; i < write->keys.count; i++) {
        const ingot_column *key = ingot_find_column(&write->target->columns, write->keys.items[i]);
        if (!compares_with_source(write, key)) {
            return NULL;
        }
        INGOT_PUSH(scope, keys, key);
    }
    if (keys.count == 0 || moving.count == 0 ||
        (write->strategy != INGOT_WRITE_MERGE && write->strategy != INGOT_WRITE_DELETE_INSERT)) {
        return NULL;
    }
    ingot_buffer each = ingot_new_buffer(scope);
    for (size_t i = 0; i < moving.count; i++) {
        ingot_separate(&each, "\nUNION ALL\n");
        ingot_append(&each, values_left(scope, write, moving.items[i]));
    }
    return ingot_queue_query(ctx->adapter,
                             ingot_sql(scope, "WITH _ingot_replaced %{materialized} (%s)\n%s",
                                       replaced_rows(ctx, write, &keys, &moving), each.text),
                             NULL, 0);
}

ingot_value *moves_entry(ingot_scope *scope, const ingot_rows *answer)
{
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_value *columns = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; answer != NULL && i < answer->count; i++) {
        if (ingot_cell(answer, i, LOW) != NULL) {
            ingot_value *range = ingot_new_value(scope, INGOT_MAPPING);
            ingot_put_text(scope, range, "low", ingot_cell(answer, i, LOW));
            ingot_put_text(scope, range, "high", ingot_cell(answer, i, HIGH));
            ingot_put(scope, columns, ingot_copy(scope, ingot_cell(answer, i, NAME)), range);
        }
    }
    ingot_put(scope, entry, "columns", columns);
    return columns->items.count > 0 ? entry : NULL;
}

/* A time is read only as far as its year, and within one year its text has its order. */
static bool is_before(const char *one, const char *other)
{
    const long double left = strtold(one, NULL);
    const long double right = strtold(other, NULL);
    return left < right || (left <= right && strcmp(one, other) < 0);
}

static void widen_range(ingot_scope *scope, ingot_value *range, const ingot_value *other)
{
    if (is_before(ingot_get_text(other, "low", ""), ingot_get_text(range, "low", ""))) {
        ingot_put(scope, range, "low", ingot_get(other, "low"));
    }
    if (is_before(ingot_get_text(range, "high", ""), ingot_get_text(other, "high", ""))) {
        ingot_put(scope, range, "high", ingot_get(other, "high"));
    }
}

void moves_join(ingot_scope *scope, const ingot_value *earlier, ingot_value *later)
{
    const ingot_values ranges = ingot_get_items(earlier, "columns");
    ingot_value *joined = (ingot_value *)ingot_get(later, "columns");
    for (size_t i = 0; i < ranges.count; i++) {
        const ingot_value *range = ranges.items[i];
        ingot_value *known = (ingot_value *)ingot_get(joined, range->key);
        if (known != NULL) {
            widen_range(scope, known, range);
        } else {
            ingot_put(scope, joined, range->key, ingot_copy_value(scope, range));
        }
    }
}

const ingot_value *moves_since(ingot_scope *scope, const ingot_value *writes, int64_t serial)
{
    const ingot_values entries = ingot_get_items(writes, "moves");
    ingot_value *all = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        if (all != NULL) {
            moves_join(scope, entries.items[i], all);
        } else if (ingot_get_integer(entries.items[i], "serial", 0) > serial) {
            all = ingot_copy_value(scope, entries.items[i]);
        }
    }
    return ingot_get(all, "columns");
}
