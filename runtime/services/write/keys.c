#include "services/write/keys.h"

/* If the keys are at most this far apart on average, reading their whole range is faster than
 * looking each one up. */
#define DENSE_SPACING INT64_C(4)

/* Lists of two kinds of text are assignable to each other, and yet have no common equality. */
static bool compares_as_text(const ingot_column *column)
{
    return column->lacks_equality ||
           (column->family == INGOT_FAMILY_LIST && column->element_family == INGOT_FAMILY_TEXT);
}

static const char *as_text(ingot_scope *scope, const ingot_column *column, const char *alias)
{
    return ingot_sql(scope, "CAST(%s.%I AS %{varchar})", alias, column->name);
}

const char *keys_comparable(ingot_scope *scope, const ingot_column *column, const char *alias)
{
    const char *value = ingot_sql(scope, "%s.%I", alias, column->name);
    return compares_as_text(column) ? as_text(scope, column, alias)
                                    : columns_without_domain(scope, column, value);
}

const char *keys_list(ingot_scope *scope, const ingot_columns *columns, const char *alias)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        ingot_separate(&list, ", ");
        ingot_append(&list, keys_comparable(scope, columns->items[i], alias));
    }
    return list.text;
}

/* Returns a condition that the two values are equal or both NULL. The adapter may need one type on
 * both sides. Text is cast without a length, so that it is not cut. */
static const char *match_with_nulls(ingot_ctx *ctx, const ingot_column *column, const char *left,
                                    const char *right)
{
    ingot_scope *scope = ctx->scope;
    const ingot_adapter *engine = ctx->adapter->engine;
    if (compares_as_text(column) || column->family == INGOT_FAMILY_TEXT) {
        const ingot_column *text =
            INGOT_MAKE(scope, ingot_column, .name = column->name,
                       .type = ingot_sql(scope, "%{varchar}"), .family = INGOT_FAMILY_TEXT);
        return engine->match_nulls(scope, text, as_text(scope, column, left),
                                   as_text(scope, column, right));
    }
    return engine->match_nulls(scope, column, keys_comparable(scope, column, left),
                               keys_comparable(scope, column, right));
}

const char *keys_match(ingot_ctx *ctx, const keyset *keys, const char *left, const char *right)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer match = ingot_new_buffer(scope);
    for (size_t i = 0; i < keys->columns.count; i++) {
        const ingot_column *column = keys->columns.items[i];
        ingot_separate(&match, " AND ");
        if (ingot_contains(&keys->with_nulls, column->name)) {
            ingot_append_sql(&match, "(%s)", match_with_nulls(ctx, column, left, right));
        } else {
            ingot_append_sql(&match, "%s %s %s", keys_comparable(scope, column, left),
                             ingot_equality(column), keys_comparable(scope, column, right));
        }
    }
    return match.text;
}

/* Awaits a query whose last columns count the NULLs of each key column. */
static ingot_status read_nulls(ingot_ctx *ctx, const ingot_rows *counts, keyset *keys)
{
    INGOT_TRY(ingot_flush(ctx->adapter));
    const size_t first = counts->columns.count - keys->columns.count;
    keys->with_nulls = (ingot_names){0};
    for (size_t i = 0; i < keys->columns.count; i++) {
        if (!ingot_equal(ingot_cell(counts, 0, first + i), "0")) {
            INGOT_PUSH(ctx->scope, keys->with_nulls, keys->columns.items[i]->name);
        }
    }
    return INGOT_OK;
}

ingot_status keys_find_nulls(ingot_ctx *ctx, const ingot_relation *source, keyset *keys)
{
    ingot_buffer nulls = ingot_new_buffer(ctx->scope);
    for (size_t i = 0; i < keys->columns.count; i++) {
        ingot_separate(&nulls, ", ");
        ingot_append_sql(&nulls, "COUNT(*) - COUNT(source.%I)", keys->columns.items[i]->name);
    }
    const char *sql = ingot_sql(ctx->scope, "SELECT %s FROM %s AS source", nulls.text, source->sql);
    return read_nulls(ctx, ingot_queue_query(ctx->adapter, sql, NULL, 0), keys);
}

static const char *grouping(ingot_scope *scope, const keyset *keys, const char *within)
{
    const char *list = keys_list(scope, &keys->columns, "source");
    return within == NULL ? list : ingot_sql(scope, "%s, %s", list, within);
}

/* Each of these selects whether a key is repeated, and then the NULLs of each column. */

static const char *count_groups(ingot_scope *scope, const ingot_relation *source,
                                const keyset *keys, const char *within)
{
    ingot_buffer values = ingot_new_buffer(scope);
    ingot_buffer nulls = ingot_new_buffer(scope);
    for (size_t i = 0; i < keys->columns.count; i++) {
        ingot_append_sql(&values, ", %s AS key_%D",
                         keys_comparable(scope, keys->columns.items[i], "source"), (int64_t)i);
        ingot_append_sql(&nulls, ", COUNT(*) - COUNT(key_%D)", (int64_t)i);
    }
    return ingot_sql(scope,
                     "SELECT MAX(copies) > 1%s\n"
                     "FROM (\n"
                     "    SELECT COUNT(*) AS copies%s\n"
                     "    FROM %s AS source\n"
                     "    GROUP BY %s\n"
                     ") AS groups_of_key",
                     nulls.text, values.text, source->sql, grouping(scope, keys, within));
}

/* For one integer column, which is the usual key, this takes a fraction of the time. Before the
 * NULLs it also selects whether the keys are dense, and their range. */
static const char *count_integers(ingot_scope *scope, const ingot_relation *source, const char *key)
{
    return ingot_sql(scope,
                     "SELECT COUNT(k) > COUNT(DISTINCT k) OR COUNT(*) - COUNT(k) > 1,\n"
                     "    MAX(k) / %D - MIN(k) / %D <= COUNT(*), MIN(k), MAX(k),\n"
                     "    COUNT(*) - COUNT(k)\n"
                     "FROM (SELECT source.%I AS k FROM %s AS source) AS integers",
                     DENSE_SPACING, DENSE_SPACING, key, source->sql);
}

static bool is_one_integer(const keyset *keys, const char *within)
{
    return within == NULL && keys->columns.count == 1 &&
           keys->columns.items[0]->family == INGOT_FAMILY_INTEGER;
}

static const ingot_rows *queue_counts(ingot_ctx *ctx, const ingot_relation *source,
                                      const keyset *keys, const char *within)
{
    const char *sql = is_one_integer(keys, within)
                          ? count_integers(ctx->scope, source, keys->columns.items[0]->name)
                          : count_groups(ctx->scope, source, keys, within);
    return ingot_queue_query(ctx->adapter, sql, NULL, 0);
}

void keys_foresee_repeats(ingot_ctx *ctx, const ingot_relation *source, keyset *keys)
{
    keys->foreseen = queue_counts(ctx, source, keys, NULL);
}

static ingot_status find_repeats(ingot_ctx *ctx, const ingot_relation *source, keyset *keys,
                                 const char *within, bool *repeated)
{
    const ingot_rows *counts =
        keys->foreseen != NULL ? keys->foreseen : queue_counts(ctx, source, keys, within);
    keys->foreseen = NULL;
    INGOT_TRY(read_nulls(ctx, counts, keys));
    *repeated = ingot_equal(ingot_cell(counts, 0, 0), "t");
    if (is_one_integer(keys, within) && keys->with_nulls.count == 0 &&
        ingot_equal(ingot_cell(counts, 0, 1), "t")) {
        const ingot_column *key = keys->columns.items[0];
        keys->range = ingot_sql(ctx->scope, "target.%I BETWEEN %s AND %s", key->name,
                                ingot_literal(ctx->scope, key, ingot_cell(counts, 0, 2)),
                                ingot_literal(ctx->scope, key, ingot_cell(counts, 0, 3)));
    }
    return INGOT_OK;
}

ingot_status keys_find_repeats(ingot_ctx *ctx, const ingot_relation *source, keyset *keys,
                               bool *repeated)
{
    return find_repeats(ctx, source, keys, NULL, repeated);
}

const char *keys_display(ingot_scope *scope, const ingot_columns *columns, const ingot_rows *rows)
{
    ingot_buffer key = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        const char *value = ingot_cell(rows, 0, i);
        ingot_separate(&key, ", ");
        ingot_append_format(&key, "%s = %s", columns->items[i]->name,
                            value == NULL ? "NULL" : value);
    }
    return key.text;
}

ingot_status keys_require_unique(ingot_ctx *ctx, const ingot_relation *source, keyset *keys,
                                 const char *within)
{
    ingot_scope *scope = ctx->scope;
    bool repeated = false;
    INGOT_TRY(find_repeats(ctx, source, keys, within, &repeated));
    if (!repeated) {
        return INGOT_OK;
    }

    const char *list = keys_list(scope, &keys->columns, "source");
    const ingot_rows *first = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope,
                                    "SELECT %s, COUNT(*), COUNT(*) OVER ()\n"
                                    "FROM %s AS source\n"
                                    "GROUP BY %s\n"
                                    "HAVING COUNT(*) > 1\n"
                                    "ORDER BY %s\n"
                                    "LIMIT 1",
                                    list, source->sql, grouping(scope, keys, within), list),
                          &first));
    const ingot_place place = ingot_place_of(ctx->options, "unique_key");
    if (first->count == 0) {
        return ingot_fail_at(scope, place, "duplicate_key", "a key is repeated in the input");
    }
    const size_t width = keys->columns.count;
    ingot_fail_at(scope, place, "duplicate_key", "key (%s) is repeated in the input",
                  keys_display(scope, &keys->columns, first));
    ingot_detail(scope, "it has %s rows; repeated keys in all: %s", ingot_cell(first, 0, width),
                 ingot_cell(first, 0, width + 1));
    return ingot_hint(scope, "make the query give one row for each key, or add to the key");
}
