/*
 * old_batches: batches of two steps, from the target's greatest step until where the input ends.
 * As in ABI 1.0, a window reads nothing outside its bounds, and rows without a step are left out.
 */
#include "calls.h"

static const ingot_cursor *new_cursor(ingot_ctx *ctx)
{
    ingot_scope *scope = ctx->scope;
    ingot_cursor *cursor = INGOT_MAKE(scope, ingot_cursor, .column = "step",
                                      .type = INGOT_CURSOR_INTEGER, .batch_size.count = 2);
    INGOT_PUSH(
        scope, cursor->inputs,
        INGOT_MAKE(scope, ingot_cursor_input, .name = "raw", .column = "step", .watermark = true));
    return cursor;
}

static ingot_status check_cursor(ingot_ctx *ctx, const ingot_cursor *cursor)
{
    ingot_columns columns = {0};
    const char *value = NULL;
    const ingot_rows *rows = NULL;
    INGOT_TRY(ingot_describe(ctx, NULL, &columns));
    SHORTEN_ITEMS(ctx->scope, columns);
    INGOT_TRY(CURSORS(check)(ctx, cursor, &columns));
    INGOT_TRY(CURSORS(stored_value)(ctx, ctx->sql, ingot_find_column(&columns, "step"), &value));
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(ctx->scope, "SELECT %s FROM (SELECT 7 AS step) AS one", value),
                          &rows));
    EXPECT(ingot_equal(ingot_cell(rows, 0, 0), "7"));
    return INGOT_OK;
}

static ingot_status write_batch(ingot_ctx *ctx, const ingot_window *batch)
{
    const char *sql = NULL;
    const ingot_relation *target = NULL;
    const ingot_relation *staged = NULL;
    INGOT_TRY(ingot_inspect(ctx, ctx->destination, &target));
    INGOT_TRY(CURSORS(render)(ctx, batch, &sql));
    INGOT_TRY(ingot_stage_as(ctx, sql, target->kind == INGOT_ABSENT ? 0 : INGOT_DELTA, &staged));
    staged = OWN(staged);
    INGOT_TRY(CURSORS(remove_nulls)(ctx, "step", &staged));
    if (target->kind == INGOT_ABSENT) {
        return ingot_audit_and_promote(ctx, OWN(staged));
    }
    return ingot_publish_write(
        ctx,
        INGOT_MAKE(ctx->scope, ingot_write, .strategy = INGOT_WRITE_DELETE_INSERT,
                   .target = OWN(target), .source = OWN(staged), .window = batch->condition,
                   .schema_policy = INGOT_ADD_COLUMNS, .source_is_delta = true),
        NULL);
}

ingot_status materialize_batches(ingot_ctx *ctx)
{
    ingot_scope *scope = ctx->scope;
    const ingot_cursor *cursor = new_cursor(ctx);
    const ingot_position *position =
        INGOT_MAKE(scope, ingot_position, .target = OWN(ctx->existing));
    const ingot_window *window = NULL;
    ingot_windows batches = {0};
    ingot_names bounds = {0};
    INGOT_TRY(check_cursor(ctx, cursor));
    INGOT_TRY(CURSORS(find_window)(ctx, cursor, position, &window));
    window = SHORTEN(scope, window);
    EXPECT(strstr(CURSORS(batch_order)(ctx, window), "step") != NULL);
    INGOT_TRY(CURSORS(split)(ctx, window, position->target, &batches));

    for (size_t i = 0; i < batches.count; i++) {
        const ingot_window *batch = SHORTEN(scope, batches.items[i]);
        INGOT_PUSH(scope, bounds, ingot_format(scope, "%s..%s", batch->start, batch->end));
        INGOT_TRY(write_batch(ctx, batch));
    }
    ingot_report(ctx, "bounds", ingot_new_names(scope, &bounds));
    return INGOT_OK;
}
