#include "services/changes/sample.h"

#include "services/cursor/axis.h"
#include "services/write/keys.h"

enum { MOST_ROWS = 100000 };

static const ingot_column *common_column(ingot_ctx *ctx, const ingot_column *present,
                                         const ingot_column *incoming)
{
    ingot_scope *scope = ctx->scope;
    const char *wider = ingot_equal(present->type, incoming->type)
                            ? present->type
                            : ctx->adapter->engine->widen(scope, present, incoming);
    if (wider == NULL) {
        return INGOT_MAKE(scope, ingot_column, .name = present->name,
                          .type = ingot_sql(scope, "%{varchar}"), .family = INGOT_FAMILY_TEXT);
    }
    ingot_column *common =
        INGOT_CLONE(scope, ingot_column, ingot_equal(wider, present->type) ? present : incoming);
    common->name = present->name;
    common->type = wider;
    return common;
}

static const char *cast(ingot_scope *scope, const char *value, const char *from, const char *to)
{
    return ingot_equal(from, to) ? value : ingot_sql(scope, "CAST(%s AS %s)", value, to);
}

/* `from` has `columns`, whose values pass through the types of `stored_as` on their way. */
static const char *aligned(const sample *self, const char *from, const ingot_columns *columns,
                           const ingot_columns *stored_as)
{
    ingot_scope *scope = self->ctx->scope;
    ingot_buffer outputs = ingot_new_buffer(scope);
    for (size_t i = 0; i < self->shared.count; i++) {
        const ingot_column *common = self->shared.items[i];
        const ingot_column *own = ingot_find_column(columns, common->name);
        const char *type = ingot_find_column(stored_as, common->name)->type;
        const char *value = own == NULL ? "NULL" : ingot_sql(scope, "given.%I", own->name);
        ingot_separate(&outputs, ", ");
        ingot_append_sql(&outputs, "%s AS %I",
                         cast(scope, cast(scope, value, own == NULL ? NULL : own->type, type), type,
                              common->type),
                         common->name);
    }
    return ingot_sql(scope, "SELECT %s FROM %s AS given", outputs.text, from);
}

/* The aligned rows that the write would leave in the table. */
static const char *left_alone(const sample *self, const char *rows)
{
    ingot_scope *scope = self->ctx->scope;
    const ingot_window *window = self->window;
    const ingot_column *cursor = window->binding->column;
    ingot_buffer sql = ingot_new_buffer(scope);
    ingot_append_sql(&sql, "SELECT * FROM %Q AS target\nWHERE NOT (%s)", rows,
                     ingot_is_stray(self->ctx, cursor));
    if (self->write->strategy == INGOT_WRITE_DELETE_INSERT && window->start != NULL) {
        ingot_append_sql(&sql, " AND NOT (%s)",
                         window->end != NULL
                             ? window->condition
                             : ingot_sql(scope, "%I >= %s", cursor->name,
                                         cursor_bound(scope, window->binding, window->start)));
    }
    if (self->delta != NULL) {
        const keyset keys = {self->keys, ingot_column_names(scope, &self->keys)};
        ingot_append_sql(&sql, "\n    AND NOT EXISTS (SELECT 1 FROM %s AS source WHERE %s)",
                         self->delta->sql, keys_match(self->ctx, &keys, "target", "source"));
    }
    return sql.text;
}

static ingot_status stage(const sample *self, const char *sql, const ingot_relation **staged)
{
    return ingot_stage_as(self->ctx, sql, INGOT_RAW | INGOT_DELTA, staged);
}

/* The rows of a window, aligned. A declared type is a cast that the query itself lacks. */
static ingot_status render_new(const sample *self, const ingot_window *window, const char **sql)
{
    ingot_scope *scope = self->ctx->scope;
    ingot_columns untyped = {0};
    for (size_t i = 0; i < self->given.count; i++) {
        const ingot_column *given = self->given.items[i];
        const bool is_declared =
            ingot_find_column(&self->ctx->declared_columns, given->name) != NULL;
        INGOT_PUSH(scope, untyped,
                   is_declared ? INGOT_MAKE(scope, ingot_column, .name = given->name) : given);
    }
    INGOT_TRY(ingot_render_window(self->ctx, window, sql));
    *sql = aligned(self, ingot_sql(scope, "%Q", *sql), &untyped, &self->given);
    return INGOT_OK;
}

static const char *extreme(const sample *self, const char *function, const char *from)
{
    ingot_scope *scope = self->ctx->scope;
    const cursor_binding *binding = self->window->binding;
    const ingot_column *cursor = ingot_find_column(&self->shared, binding->column->name);
    return ingot_sql(
        scope, "(SELECT %s FROM %s AS sampled)",
        cursor_convert(scope, binding, cursor, ingot_sql(scope, "%s(%I)", function, cursor->name)),
        from);
}

/* The query may give rows before the table's first, or after its last. */
static ingot_status find_least_given(const sample *self, const char **least)
{
    ingot_scope *scope = self->ctx->scope;
    const cursor_binding *binding = self->window->binding;
    const ingot_window *before = NULL;
    const char *sql = NULL;
    *least = cursor_value(scope, binding, NULL);
    if (!self->is_complete || binding->ordinary_start == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_window_between(self->ctx, self->window, binding->cursor->floor,
                                   binding->ordinary_start, &before));
    INGOT_TRY(ingot_render_window(self->ctx, before, &sql));
    *least = extreme(self, "MIN",
                     ingot_sql(scope, "(SELECT * FROM %s AS given ORDER BY 1 DESC LIMIT %D)",
                               cursor_output(scope, binding, sql), (int64_t)MOST_ROWS));
    return INGOT_OK;
}

static ingot_status find_stretch(sample *self)
{
    ingot_scope *scope = self->ctx->scope;
    const cursor_binding *binding = self->window->binding;
    const char *given = NULL;
    const ingot_rows *bounds = NULL;
    INGOT_TRY(find_least_given(self, &given));
    INGOT_TRY(ingot_query(self->ctx->adapter,
                          ingot_sql(scope,
                                    "SELECT %s, %{greatest}(%s, %s)\n"
                                    "FROM (SELECT %{least}(%s, %s) AS low, %s AS high) AS span",
                                    cursor_floor(scope, binding, binding->grain, "low"),
                                    cursor_past_grain(scope, binding, binding->grain, "high"),
                                    cursor_value(scope, binding, binding->ordinary_start),
                                    extreme(self, "MIN", self->stored->sql), given,
                                    extreme(self, "MAX", self->stored->sql)),
                          &bounds));
    return ingot_cell(bounds, 0, 0) == NULL
               ? INGOT_OK
               : ingot_window_between(self->ctx, self->window, ingot_cell(bounds, 0, 0),
                                      ingot_cell(bounds, 0, 1), &self->stretch);
}

ingot_status sample_take(ingot_ctx *ctx, const ingot_window *window, const ingot_write *write,
                         sample *taken)
{
    ingot_scope *scope = ctx->scope;
    const ingot_columns *present = &write->target->columns;
    *taken = (sample){ctx, window, write};
    INGOT_TRY(ingot_describe(ctx, NULL, &taken->given));
    for (size_t i = 0; i < present->count; i++) {
        const ingot_column *incoming = ingot_find_column(&taken->given, present->items[i]->name);
        if (incoming != NULL) {
            INGOT_PUSH(scope, taken->shared, common_column(ctx, present->items[i], incoming));
        }
    }
    INGOT_TRY(columns_pick(scope, &taken->shared, &write->keys, "key", &taken->keys));
    if (taken->keys.count > 0 &&
        (write->strategy == INGOT_WRITE_MERGE || write->strategy == INGOT_WRITE_DELETE_INSERT)) {
        const char *sql = NULL;
        INGOT_TRY(render_new(taken, window, &sql));
        INGOT_TRY(stage(taken, sql, &taken->delta));
    }
    const char *left = left_alone(taken, aligned(taken, write->target->sql, present, present));
    INGOT_TRY(stage(
        taken,
        ingot_sql(scope, "%s\nORDER BY %I DESC LIMIT %D", left, window->column, (int64_t)MOST_ROWS),
        &taken->stored));
    taken->is_complete = taken->stored->rows < MOST_ROWS;
    return find_stretch(taken);
}

ingot_status sample_stage_new(const sample *self, const ingot_relation **staged)
{
    const char *sql = NULL;
    INGOT_TRY(render_new(self, self->stretch, &sql));
    return stage(self, left_alone(self, sql), staged);
}

ingot_status sample_stage_old(const sample *self, const char *query, const ingot_columns *columns,
                              const ingot_relation **staged)
{
    ingot_scope *scope = self->ctx->scope;
    const char *rows =
        aligned(self, ingot_sql(scope, "%Q", query), columns, &self->write->target->columns);
    return stage(
        self, ingot_sql(scope, "%s\n    AND %s", left_alone(self, rows), self->stretch->condition),
        staged);
}
