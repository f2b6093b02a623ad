/*
 * Batches lie on a grid that starts with the window. A value's place on it is a whole number of
 * units. One pass over each track, or one look-up a batch where it has an index, finds the batches
 * that hold a row, so a stray value years away costs one batch.
 *
 * Days, months and years are counted on the local calendar, and smaller units in elapsed time.
 */
#include "warehouse/cursor_batches.h"

#include "warehouse/cursor_binding.h"

typedef struct grid {
    ingot_scope *scope;
    const cursor_binding *binding;
    int32_t unit; /* NONE for an integer */
    int64_t units_a_batch;
    const char *origin; /* SQL */
} grid;

static grid grid_of(ingot_scope *scope, const ingot_window *window)
{
    const cursor_binding *binding = window->binding;
    const ingot_distance size = binding->cursor->batch_size;
    grid result = {.scope = scope, .binding = binding, .units_a_batch = size.count};
    if (!binding->integer) {
        result.unit = ingot_grain_of(size.duration, &result.units_a_batch);
    }
    result.origin =
        cursor_floor(scope, binding, result.unit, cursor_value(scope, binding, window->start));
    return result;
}

/* How many whole units `value` is past the origin. */
static const char *units_of(const grid *self, const char *value)
{
    static const int64_t seconds[] = {
        [INGOT_GRAIN_SECOND] = 1, [INGOT_GRAIN_MINUTE] = 60, [INGOT_GRAIN_HOUR] = 3600};
    const char *origin = self->origin;
    switch (self->unit) {
    case INGOT_GRAIN_NONE:
        return ingot_sql(self->scope, "(%s - %s)", value, origin);
    case INGOT_GRAIN_DAY:
        return ingot_sql(self->scope, "(CAST(%s AS DATE) - CAST(%s AS DATE))", value, origin);
    case INGOT_GRAIN_MONTH:
        return ingot_sql(self->scope,
                         "CAST(12 * (EXTRACT(YEAR FROM %s) - EXTRACT(YEAR FROM %s))"
                         " + EXTRACT(MONTH FROM %s) - EXTRACT(MONTH FROM %s) AS BIGINT)",
                         value, origin, value, origin);
    case INGOT_GRAIN_YEAR:
        return ingot_sql(self->scope,
                         "CAST(EXTRACT(YEAR FROM %s) - EXTRACT(YEAR FROM %s) AS BIGINT)", value,
                         origin);
    default:
        return ingot_sql(self->scope,
                         "CAST(FLOOR((DATE_PART('epoch', DATE_TRUNC('second', %s))"
                         " - DATE_PART('epoch', %s)) / %D) AS BIGINT)",
                         value, origin, seconds[self->unit]);
    }
}

/* The unit at which the batch of a column's value starts. `%` keeps the sign of what it divides. */
static const char *batch_of(const grid *self, const ingot_column *column, const char *value)
{
    ingot_scope *scope = self->scope;
    const char *units = units_of(self, cursor_convert(scope, self->binding, column, value));
    const int64_t size = self->units_a_batch;
    return size == 1
               ? units
               : ingot_sql(scope, "(%s - (%s %% %D + %D) %% %D)", units, units, size, size, size);
}

/* The value that lies `units` past the origin. */
static const char *value_at(const grid *self, const char *units)
{
    if (self->binding->integer) {
        return ingot_sql(self->scope, "%s + %s", self->origin, units);
    }
    const char *distance =
        ingot_sql(self->scope, "(%s) * INTERVAL '1 %s'", units, ingot_grain_name(self->unit));
    if (self->unit < INGOT_GRAIN_DAY) {
        return ingot_sql(self->scope, "%s + %s", self->origin, distance);
    }
    return ingot_sql(self->scope, "CAST(CAST(%s AS DATE) + %s AS %s)", self->origin, distance,
                     self->binding->type);
}

/* Whether `value` is in a later batch than `earlier`, in a form that an index can serve. */
static const char *in_later_batch(const grid *self, const ingot_column *column, const char *value,
                                  const char *earlier)
{
    ingot_scope *scope = self->scope;
    const char *next = value_at(
        self, ingot_sql(scope, "%s + %D", batch_of(self, column, earlier), self->units_a_batch));
    return column->family == INGOT_FAMILY_INTEGER
               ? ingot_sql(scope, "%s > CAST(LEAST(%s - 1, %D) AS BIGINT)", value, next, INT64_MAX)
               : ingot_sql(scope, "%s >= %s", value, next);
}

/* What to write after FROM for the least value of each batch. */
static const char *first_values(const grid *self, const ingot_window *window, const char *from,
                                const ingot_column *column)
{
    ingot_scope *scope = self->scope;
    const char *value = ingot_sql(scope, "track.%I", column->name);
    const char *least = ingot_sql(scope, "SELECT MIN(%s) FROM %s AS track WHERE %s", value, from,
                                  cursor_within(scope, window, value));
    return ingot_sql(
        scope,
        "(WITH RECURSIVE firsts (%I) AS (\n"
        "    %s\n"
        "    UNION\n"
        "    SELECT (%s AND %s) FROM firsts\n"
        ") SELECT * FROM firsts)",
        column->name, least, least,
        in_later_batch(self, column, value, ingot_sql(scope, "firsts.%I", column->name)));
}

static void add_occupied(const grid *self, const ingot_window *window, const char *from,
                         const ingot_column *column, ingot_buffer *sql)
{
    const char *value = ingot_sql(self->scope, "%I", column->name);
    ingot_separate(sql, "\nUNION\n");
    ingot_append_sql(sql, "SELECT %s AS unit FROM %s AS track WHERE %s GROUP BY 1",
                     batch_of(self, column, value), from,
                     cursor_within(self->scope, window, value));
}

static void add_table(const grid *self, const ingot_window *window, const char *from,
                      const ingot_column *column, ingot_buffer *sql)
{
    add_occupied(self, window, column->seekable ? first_values(self, window, from, column) : from,
                 column, sql);
}

/* A SELECT of the `unit` at which each batch starts. */
static const char *batch_starts(const grid *self, const ingot_window *window, const char *output,
                                const ingot_relation *emptied)
{
    const cursor_binding *binding = self->binding;
    ingot_buffer sql = ingot_new_buffer(self->scope);
    if (binding->tracks.count == 0) {
        ingot_append_sql(&sql, "SELECT unit FROM generate_series(0, %s, %D) AS units (unit)",
                         units_of(self, cursor_value(self->scope, binding, window->end)),
                         self->units_a_batch);
        return sql.text;
    }
    for (size_t i = 0; i < binding->tracks.count && !binding->follows_output; i++) {
        add_table(self, window, binding->tracks.items[i].from, binding->tracks.items[i].column,
                  &sql);
    }
    if (output != NULL) {
        add_occupied(self, window, cursor_output(self->scope, binding, output), binding->column,
                     &sql);
    }
    if (emptied != NULL) {
        add_table(self, window, emptied->sql, binding->column, &sql);
    }
    return sql.text;
}

static bool filters_an_input(const cursor_binding *binding)
{
    bool filters = false;
    for (size_t i = 0; i < binding->tracks.count; i++) {
        filters |= binding->tracks.items[i].filtered;
    }
    return filters;
}

ingot_status batches_split(ingot_ctx *ctx, const ingot_window *window,
                           const ingot_relation *emptied, ingot_windows *batches)
{
    ingot_scope *scope = ctx->scope;
    const cursor_binding *binding = window->binding;
    const grid cuts = grid_of(scope, window);
    *batches = (ingot_windows){0};
    if (cuts.units_a_batch <= 0 || (!binding->integer && cuts.unit == INGOT_GRAIN_NONE)) {
        return ingot_fail(scope, "invalid_option", "the batch size does not suit cursor \"%s\"",
                          binding->column->name);
    }
    if (window->start == NULL) {
        return INGOT_OK;
    }

    /* Unless an input is filtered, only the query itself can say where it has rows. */
    const char *output = NULL;
    if (!filters_an_input(binding)) {
        INGOT_TRY(ingot_render_window(ctx, window, &output));
    }
    /* In a WHERE, the comparison would be pushed down, and worked out for every row of a track. */
    const char *sql = ingot_sql(
        scope,
        "SELECT low, high, low < high\n"
        "FROM (\n"
        "    SELECT GREATEST(%s, %s) AS low,\n"
        "        LEAST(%s, %s) AS high\n"
        "    FROM %Q AS starts\n"
        ") AS batches\n"
        "ORDER BY low",
        value_at(&cuts, "unit"), cursor_value(scope, binding, window->start),
        value_at(&cuts, ingot_sql(scope, "unit + %D", cuts.units_a_batch)),
        cursor_value(scope, binding, window->end), batch_starts(&cuts, window, output, emptied));
    const ingot_rows *bounds = NULL;
    INGOT_TRY(ingot_query(ctx->adapter, sql, &bounds));
    for (size_t i = 0; i < bounds->count; i++) {
        if (ingot_equal(ingot_cell(bounds, i, 2), "t")) {
            INGOT_PUSH(scope, *batches,
                       cursor_new_window(scope, binding, ingot_cell(bounds, i, 0),
                                         ingot_cell(bounds, i, 1)));
        }
    }
    return INGOT_OK;
}

const char *batches_order(ingot_ctx *ctx, const ingot_window *window)
{
    const grid cuts = grid_of(ctx->scope, window);
    const ingot_column *column = window->binding->column;
    return batch_of(&cuts, column, ingot_sql(ctx->scope, "%I", column->name));
}
