#include "services/cursor/batches/grid.h"

#include "services/cursor/axis.h"

grid grid_of(ingot_scope *scope, const ingot_window *window)
{
    const cursor_binding *binding = window->binding;
    const ingot_distance size = binding->cursor->batch_size;
    grid result = {.scope = scope, .binding = binding, .units_a_batch = size.count};
    int32_t first = INGOT_GRAIN_NONE;
    if (!binding->integer) {
        first = result.unit = ingot_grain_of(size.duration, &result.units_a_batch);
    }
    if (result.unit != INGOT_GRAIN_NONE &&
        (binding->grain == INGOT_GRAIN_WEEK ||
         cursor_coarser(result.unit, binding->grain) != result.unit)) {
        const int64_t length = ingot_grain_length(binding->grain);
        const int64_t grains = (size.count + length - 1) / length;
        first = binding->grain;
        result.unit = first == INGOT_GRAIN_WEEK      ? INGOT_GRAIN_DAY
                      : first == INGOT_GRAIN_QUARTER ? INGOT_GRAIN_MONTH
                                                     : first;
        result.units_a_batch = grains * (first == INGOT_GRAIN_WEEK      ? 7
                                         : first == INGOT_GRAIN_QUARTER ? 3
                                                                        : 1);
    }
    result.origin =
        cursor_floor(scope, binding, first, cursor_value(scope, binding, window->start));
    return result;
}

const char *grid_units_of(const grid *self, const char *value)
{
    const char *origin = self->origin;
    switch (self->unit) {
    case INGOT_GRAIN_NONE:
        return ingot_sql(self->scope, "(%s - %s)", value, origin);
    case INGOT_GRAIN_DAY:
        return ingot_sql(self->scope, "%{days_between}(CAST(%s AS DATE), CAST(%s AS DATE))", value,
                         origin);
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
        return ingot_sql(self->scope, "CAST(FLOOR((%{epoch}(%s) - %{epoch}(%s)) / %D) AS BIGINT)",
                         cursor_floor(self->scope, self->binding, INGOT_GRAIN_SECOND, value),
                         origin, ingot_grain_length(self->unit));
    }
}

/* `%` keeps the sign of what it divides. */
const char *grid_batch_of(const grid *self, const char *value)
{
    const char *units = grid_units_of(self, value);
    const int64_t size = self->units_a_batch;
    return size == 1 ? units
                     : ingot_sql(self->scope, "(%s - (%s %% %D + %D) %% %D)", units, units, size,
                                 size, size);
}

const char *grid_value_at(const grid *self, const char *units)
{
    ingot_scope *scope = self->scope;
    if (self->binding->integer) {
        return ingot_sql(scope, "(%s + %s)", self->origin, units);
    }
    if (self->unit < INGOT_GRAIN_DAY) {
        return cursor_advance(scope, self->origin, units, self->unit);
    }
    const char *day = ingot_sql(scope, "CAST(%s AS DATE)", self->origin);
    return cursor_instant(scope, self->binding, cursor_advance(scope, day, units, self->unit));
}

const char *grid_end_of(const grid *self, const char *unit)
{
    return grid_value_at(self, ingot_sql(self->scope, "%s + %D", unit, self->units_a_batch));
}
