/* The model's query, limited to a window. */
#include "warehouse/cursors.h"

#include "warehouse/cursor_batches.h"
#include "warehouse/cursor_binding.h"
#include "warehouse/cursor_window.h"
#include "warehouse/write_plan.h"

static ingot_status check_cursor(ingot_ctx *ctx, const ingot_cursor *cursor,
                                 const ingot_columns *columns)
{
    cursor_binding binding;
    return cursor_bind_output(ctx, cursor, columns, &binding);
}

static ingot_status render_window(ingot_ctx *ctx, const ingot_window *window, const char **sql)
{
    ingot_scope *scope = ctx->scope;
    const cursor_binding *binding = window->binding;
    ingot_value *filters = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < binding->tracks.count; i++) {
        const cursor_track *track = &binding->tracks.items[i];
        if (track->filtered) {
            ingot_put_text(
                scope, filters, track->input,
                cursor_within(scope, window, ingot_sql(scope, "%I", track->column->name)));
        }
    }
    const ingot_rendering rendering = {.size = sizeof rendering,
                                       .filters = filters,
                                       .cursor_start = cursor_bound(scope, binding, window->start),
                                       .cursor_end = cursor_bound(scope, binding, window->end)};
    const char *query = NULL;
    INGOT_TRY(ingot_render(ctx, &rendering, &query));

    /* The search for the window has counted the NULLs of an output that it followed. */
    const char *nulls =
        binding->follows_output ? "" : ingot_sql(scope, " OR %I IS NULL", binding->column->name);
    *sql = ingot_sql(scope, "SELECT * FROM %Q AS model_rows\nWHERE (%s)%s", query,
                     cursor_condition(scope, window, binding->stored), nulls);
    return INGOT_OK;
}

static ingot_status remove_nulls(ingot_ctx *ctx, const char *column, const ingot_relation **staged)
{
    ingot_scope *scope = ctx->scope;
    const char *is_null = ingot_sql(scope, "%I IS NULL", column);
    const ingot_rows *any = NULL;
    INGOT_TRY(ingot_query(
        ctx->adapter,
        ingot_sql(scope, "SELECT 1 FROM %s WHERE %s LIMIT 1", (*staged)->sql, is_null), &any));
    if (any->count == 0) {
        return INGOT_OK;
    }
    write_plan plan = {.alteration = {.table = *staged}};
    write_plan_add(scope, &plan, INGOT_DELETE, NULL)->filter = is_null;
    INGOT_TRY(write_plan_run(ctx, &plan));
    cursor_warn_left_out(ctx, NULL, column, "NULL", plan.rows);

    ingot_relation *smaller = INGOT_CLONE(scope, ingot_relation, *staged);
    smaller->rows -= smaller->rows >= plan.rows ? plan.rows : 0;
    *staged = smaller;
    return INGOT_OK;
}

const ingot_cursor_services cursor_services = {
    .size = sizeof cursor_services,
    .check = check_cursor,
    .find_window = window_find,
    .split = batches_split,
    .batch_order = batches_order,
    .render = render_window,
    .remove_nulls = remove_nulls,
    .stored_value = cursor_stored_value,
};
