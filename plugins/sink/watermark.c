#include "watermark.h"

#include <strings.h>

const ingot_value *watermarks_standing(ingot_ctx *ctx, bool new_table)
{
    const ingot_value *stored = ingot_get(ingot_state(ctx), "watermarks");
    ingot_value *standing = ingot_new_value(ctx->scope, INGOT_MAPPING);
    for (size_t i = 0; stored != NULL && i < stored->items.count; i++) {
        const ingot_value *entry = stored->items.items[i];
        if (!new_table || ingot_get(entry, "column") == NULL) {
            ingot_put(ctx->scope, standing, entry->key, entry);
        }
    }
    return standing;
}

/* Rows that no sink wrote may be the very ones that the query gives, as when another tool wrote
 * them. */
static ingot_status refuse_unknown_rows(ingot_ctx *ctx)
{
    const ingot_rows *held = NULL;
    if (ingot_reason_to_create(ctx, "sink") != NULL ||
        ingot_equal(ctx->previous_materialization, "sink")) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(ctx->scope, "SELECT 1 FROM %s LIMIT 1", ctx->existing->sql),
                          &held));
    if (held->count == 0) {
        return INGOT_OK;
    }
    ingot_fail_at(ctx->scope, ingot_place_of(ctx->options, "write_strategy"), "missing_watermark",
                  "\"%s\" has no watermark, and could add the rows of \"%s\" to it again",
                  ctx->model, ingot_display(ctx->scope, ctx->existing));
    return ingot_hint(ctx->scope,
                      "say where to go on with: ingot watermark set %s VALUE; or add every row "
                      "after: ingot watermark reset %s",
                      ctx->model, ctx->model);
}

ingot_status watermark_read(ingot_ctx *ctx, const ingot_column *column, const ingot_value *state,
                            const char **value)
{
    const ingot_value *entry = ingot_get(ingot_get(state, "watermarks"), ctx->model);
    const char *read_from = ingot_get_text(entry, "column", NULL);
    *value = ingot_get_text(entry, "value", NULL);
    if (*value != NULL && read_from != NULL && !ingot_equal(read_from, column->name)) {
        ingot_fail_at(ctx->scope, ingot_place_of(ctx->options, "write_strategy"),
                      "watermark_mismatch",
                      "the watermark of \"%s\" is a value of \"%s\", not \"%s\"", ctx->model,
                      read_from, column->name);
        return ingot_hint(ctx->scope, "say where to go on with: ingot watermark set %s VALUE",
                          ctx->model);
    }
    return entry == NULL ? refuse_unknown_rows(ctx) : INGOT_OK;
}

ingot_status watermark_filter(ingot_ctx *ctx, const ingot_column *column, const char *value,
                              const char **sql)
{
    const char *stored = NULL;
    *sql = ctx->sql;
    if (value == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_stored_value(ctx, ctx->sql, column, &stored));
    /* The literal has no type, so the engine reads it as the column's, without rounding it. */
    *sql = ingot_sql(ctx->scope, "SELECT * FROM %Q AS model_rows\nWHERE %s > %L OR %I IS NULL",
                     ctx->sql, stored, value, column->name);
    return INGOT_OK;
}

static bool is_unsurpassable(const ingot_column *column, const char *value)
{
    return column->family != INGOT_FAMILY_TEXT && value != NULL &&
           (strcasecmp(value, "infinity") == 0 || strcasecmp(value, "inf") == 0 ||
            strcasecmp(value, "nan") == 0);
}

ingot_status watermark_advance(ingot_ctx *ctx, const ingot_column *column, const char *value,
                               const ingot_relation *staged, ingot_value *state)
{
    ingot_scope *scope = ctx->scope;
    const ingot_rows *greatest = NULL;
    /* Sorted, because some types that have an order have no MAX. */
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(scope, "SELECT %I FROM %s ORDER BY %I DESC LIMIT 1",
                                    column->name, staged->sql, column->name),
                          &greatest));
    const char *reached = greatest->count > 0 ? ingot_cell(greatest, 0, 0) : value;
    if (greatest->count > 0 && is_unsurpassable(column, reached)) {
        ingot_fail_at(scope, ingot_place_of(ctx->options, "write_strategy"), "invalid_watermark",
                      "watermark column \"%s\" holds %s, which no later row could pass",
                      column->name, reached);
        return ingot_hint(scope, "leave such rows out of the query, or give them a real value");
    }
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "column", column->name);
    ingot_put_text(scope, entry, "value", reached);

    ingot_value *all = ingot_copy_value(scope, ingot_get(state, "watermarks"));
    ingot_put(scope, all, ctx->model, reached != NULL ? entry : NULL);
    ingot_put(scope, state, "watermarks", all);
    ingot_report_text(ctx, "watermark", reached);
    return INGOT_OK;
}
