/*
 * Keys make a round trip and return as literals, because a planner pushes a list of constants below
 * GROUP BY, windows and UNION and into an index, and does none of that for a subquery.
 *
 * This SQL is PostgreSQL's. It runs only where the adapter captures changes (INGOT_CAN_CAPTURE).
 */
#include "keys.h"

#include "touched.h"

/* Beyond this, a list costs more to send and plan than the scan that it would save. */
enum { MOST_LISTED = 50000 };

ingot_status keys_find(ingot_ctx *ctx, const analysis *analysed, touched_keys *keys)
{
    ingot_scope *scope = ctx->scope;
    const field_list fields = analysis_key_fields(scope, analysed);
    ingot_buffer outputs = ingot_new_buffer(scope);
    for (size_t i = 0; i < analysed->key.count; i++) {
        const key_column *key = &analysed->key.items[i];
        ingot_separate(&outputs, ", ");
        ingot_append_sql(&outputs, key->converted ? "CAST(%s AS %s)" : "%s", key->field->alias,
                         key->column->type);
        ingot_append_sql(&outputs, " AS ingot_key_%D", (int64_t)i);
    }
    keys->query = ingot_sql(scope, "SELECT DISTINCT %s\nFROM (%s) AS touched", outputs.text,
                            touched_sql(scope, &analysed->lineage, &fields, &analysed->logs));

    const ingot_rows *values = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope, "%s\nLIMIT %D", keys->query, (int64_t)MOST_LISTED + 1),
                          &values));
    keys->count = (int64_t)values->count;
    keys->values = values->count <= MOST_LISTED ? values : NULL;
    return INGOT_OK;
}

/* IN would take whichever `=` the search path shows, which may not be the type's own. */
static bool has_own_operator(const ingot_column *column)
{
    return !ingot_equal(ingot_equality(column), "=");
}

/* A condition that one column has one of its touched values. It tests for NULL only if that is
 * among them, since an OR hampers the planner. */
static const char *column_condition(ingot_scope *scope, const ingot_column *key,
                                    const char *operand, const ingot_rows *values, size_t column,
                                    bool *has_null)
{
    ingot_map *seen = ingot_new_map(scope);
    ingot_buffer list = ingot_new_buffer(scope);
    *has_null = false;
    for (size_t row = 0; row < values->count; row++) {
        const char *value = ingot_cell(values, row, column);
        *has_null |= value == NULL;
        if (value != NULL && ingot_map_get(scope, seen, value) == NULL) {
            ingot_map_put(scope, seen, value, value);
            ingot_separate(&list, ", ");
            ingot_append_sql(&list, "%L", value);
        }
    }
    if (list.length == 0) {
        return ingot_sql(scope, "%s IS NULL", operand);
    }
    const char *listed = has_own_operator(key)
                             ? ingot_sql(scope, "%s %s ANY (CAST(ARRAY[%s] AS %s[]))", operand,
                                         ingot_equality(key), list.text, ingot_base_type(key))
                             : ingot_sql(scope, "%s IN (%s)", operand, list.text);
    return *has_null ? ingot_sql(scope, "(%s OR %s IS NULL)", listed, operand) : listed;
}

/* The keys that hold no NULL, as rows of a VALUES list. The first one's casts type them all. */
static const char *complete_keys(ingot_scope *scope, const analysis *analysed,
                                 const ingot_rows *values)
{
    ingot_buffer list = ingot_new_buffer(scope);
    for (size_t row = 0; row < values->count; row++) {
        bool complete = true;
        for (size_t i = 0; i < analysed->key.count; i++) {
            complete &= ingot_cell(values, row, i) != NULL;
        }
        const char *format = list.length == 0 ? "%sCAST(%L AS %s)" : "%s%L";
        for (size_t i = 0; complete && i < analysed->key.count; i++) {
            const char *before = i > 0 ? ", " : list.length == 0 ? "(" : ", (";
            ingot_append_sql(&list, format, before, ingot_cell(values, row, i),
                             analysed->key.items[i].column->type);
        }
        ingot_append(&list, complete ? ")" : "");
    }
    return list.text;
}

/* A list for each column lets every combination of their values through, so whole keys are checked
 * as well. IS TRUE keeps that check a hashed look-up. Without it, the planner would choose a join
 * that suits the few rows that it expects. */
static const char *listed_condition(ingot_scope *scope, const analysis *analysed,
                                    const ingot_names *operands, const ingot_rows *values)
{
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_buffer nulls = ingot_new_buffer(scope);
    bool checks_whole = operands->count > 1;
    for (size_t i = 0; i < operands->count; i++) {
        const ingot_column *key = analysed->key.items[i].column;
        bool has_null = false;
        checks_whole &= !has_own_operator(key);
        ingot_separate(&sql, "\n  AND ");
        ingot_append(&sql, column_condition(scope, key, operands->items[i], values, i, &has_null));
        if (has_null) {
            ingot_append_sql(&nulls, "%s IS NULL OR ", operands->items[i]);
        }
    }
    const char *whole = checks_whole ? complete_keys(scope, analysed, values) : "";
    if (whole[0] != '\0') {
        ingot_append_sql(&sql, "\n  AND (%s((%s) IN (VALUES %s)) IS TRUE)", nulls.text,
                         ingot_join(scope, operands, ", "), whole);
    }
    return sql.text;
}

static const char *condition(ingot_ctx *ctx, const analysis *analysed, const touched_keys *keys,
                             bool converting)
{
    ingot_scope *scope = ctx->scope;
    ingot_names operands = {0};
    for (size_t i = 0; i < analysed->key.count; i++) {
        const key_column *key = &analysed->key.items[i];
        INGOT_PUSH(scope, operands,
                   ingot_sql(scope, converting && key->converted ? "CAST(%I AS %s)" : "%I",
                             key->column->name, key->column->type));
    }
    if (keys->values != NULL) {
        return listed_condition(scope, analysed, &operands, keys->values);
    }
    ingot_buffer matches = ingot_new_buffer(scope);
    for (size_t i = 0; i < operands.count; i++) {
        const char *touched = ingot_sql(scope, "touched.ingot_key_%D", (int64_t)i);
        ingot_separate(&matches, " AND ");
        ingot_append(&matches,
                     ctx->adapter->engine->match_nulls(scope, analysed->key.items[i].column,
                                                       operands.items[i], touched));
    }
    return ingot_sql(scope, "EXISTS (SELECT 1 FROM (%s) AS touched WHERE %s)", keys->query,
                     matches.text);
}

const char *keys_stored_condition(ingot_ctx *ctx, const analysis *analysed,
                                  const touched_keys *keys)
{
    return condition(ctx, analysed, keys, false);
}

const char *keys_query_condition(ingot_ctx *ctx, const analysis *analysed, const touched_keys *keys)
{
    return condition(ctx, analysed, keys, true);
}
