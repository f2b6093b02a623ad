#include "services/cursor/services.h"

#include "base/text.h"
#include "services/cursor/batches/batches.h"
#include "services/cursor/binding.h"
#include "services/cursor/marks.h"
#include "services/cursor/reading.h"
#include "services/cursor/window.h"
#include "services/write/plan.h"

static ingot_status check_cursor(ingot_ctx *ctx, const ingot_cursor *cursor,
                                 const ingot_columns *columns)
{
    cursor_binding binding;
    return cursor_bind_output(ctx, cursor, columns, &binding);
}

static ingot_status remove_nulls(ingot_ctx *ctx, const char *column, const ingot_relation **staged)
{
    int64_t rows = 0;
    INGOT_TRY(
        write_plan_remove_staged(ctx, ingot_sql(ctx->scope, "%I IS NULL", column), staged, &rows));
    if (rows > 0) {
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "left out %s of the query, in which cursor \"%s\" is NULL",
                  text_plural(ctx->scope, rows, "row"), column);
    }
    return INGOT_OK;
}

const ingot_cursor_services cursor_services = {
    .size = sizeof cursor_services,
    .check = check_cursor,
    .find_window = window_find,
    .split = batches_split,
    .batch_order = batches_order,
    .render = reading_render,
    .remove_nulls = remove_nulls,
    .stored_value = cursor_stored_value,
    .stage = window_stage,
    .between = reading_between,
    .read_mark = marks_read,
    .is_stray = marks_is_stray,
    .rows_past = marks_rows_past,
    .is_shared = marks_is_shared,
    .was_remade = marks_was_remade,
    .is_ahead = marks_is_ahead,
    .list_open = marks_list_open,
};
