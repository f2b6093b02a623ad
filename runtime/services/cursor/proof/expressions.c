/* The origin of an expression. What is not one of the known steps is an obstacle. */
#include "services/cursor/proof/literals.h"
#include "services/cursor/proof/tracer.h"

typedef struct reader {
    tracer *tracer;
    ingot_scope *scope;
    const traced_from *from;
    const traced_columns *aliases;
} reader;

static origin *trace(const reader *self, const ingot_value *expression);

static origin *trace_column(const reader *self, const ingot_value *node)
{
    const char *name = ingot_get_text(node, "name", "");
    const char *table = ingot_get_text(node, "table", NULL);
    for (size_t i = 0; table == NULL && self->aliases != NULL && i < self->aliases->count; i++) {
        if (tracer_same_name(self->tracer, self->aliases->items[i].name, name)) {
            return self->aliases->items[i].origin;
        }
    }
    const traced_columns *columns =
        table == NULL ? &self->from->columns : columns_of_table(self->tracer, self->from, table);
    const traced_column *found = columns == NULL ? NULL : columns_find(self->tracer, columns, name);
    return found != NULL ? found->origin : columns_unresolved(self->tracer, name);
}

static void add_columns(const reader *self, const ingot_value *value, origins *found)
{
    if (ingot_is(value, "kind", "column")) {
        INGOT_PUSH(self->scope, *found, trace_column(self, value));
    }
    for (size_t i = 0; !ingot_is(value, "kind", "select") && i < value->items.count; i++) {
        add_columns(self, value->items.items[i], found);
    }
}

/* It keeps the columns that it reads, so that their mentions are told why. */
static origin *not_understood(const reader *self, const ingot_value *node)
{
    const char *name = ingot_is(node, "kind", "call") ? ingot_get_text(node, "name", NULL) : NULL;
    const bool is_shadowed = ingot_word_in(name, "date_trunc timezone + -") &&
                             !ingot_get_boolean(node, "built_in", false);
    origin *made = origin_unknown(
        self->scope, is_shadowed ? ingot_format(self->scope, "\"%s\" may not be the built-in", name)
                                 : NOT_ORDER_KEEPING);
    if (node != NULL) {
        add_columns(self, node, &made->inputs);
    }
    return made;
}

static origin *apply(const reader *self, origin *input, path_step step)
{
    return origin_apply(self->scope, input, step, self->tracer->session_zone);
}

/* A step of a type that is not known is kept for its grain. */
static origin *refuse_type(const reader *self, origin *input, path_step step)
{
    step.to = (value_type){INGOT_FAMILY_OTHER, ""};
    origin *made = apply(self, input, step);
    made->obstacle = input->type.family == INGOT_FAMILY_OTHER ? NULL : NOT_ORDER_KEEPING;
    return made;
}

/* The argument as a function of timestamps takes it. */
static origin *as_timestamp(const reader *self, origin *input)
{
    const bool zoned = ingot_get_boolean(self->tracer->root, "zones_dates", false);
    const value_type type =
        steps_plain_type(zoned ? INGOT_FAMILY_TIMESTAMP_TZ : INGOT_FAMILY_TIMESTAMP);
    return input->type.family == INGOT_FAMILY_DATE ? origin_cast(self->scope, input, type) : input;
}

static const char *text_of(const ingot_value *node)
{
    return ingot_is(node, "kind", "text") ? ingot_get_text(node, "value", NULL) : NULL;
}

static origin *trace_truncation(const reader *self, ingot_values arguments)
{
    path_step step = {.kind = STEP_TRUNCATE,
                      .grain = literal_grain(text_of(arguments.items[0])),
                      .zone = arguments.count == 3 ? text_of(arguments.items[2]) : NULL};
    if (step.grain == INGOT_GRAIN_NONE || (arguments.count == 3 && step.zone == NULL)) {
        return NULL;
    }
    origin *input = as_timestamp(self, trace(self, arguments.items[1]));
    if (!steps_is_time(input->type)) {
        return refuse_type(self, input, step);
    }
    if (step.zone != NULL) {
        input = origin_cast(self->scope, input, steps_plain_type(INGOT_FAMILY_TIMESTAMP_TZ));
    }
    step.to = steps_plain_type(input->type.family);
    return apply(self, input, step);
}

static origin *trace_zone(const reader *self, ingot_values arguments)
{
    path_step step = {.kind = STEP_ZONE, .zone = text_of(arguments.items[0])};
    if (step.zone == NULL) {
        return NULL;
    }
    origin *input = as_timestamp(self, trace(self, arguments.items[1]));
    if (!steps_is_time(input->type)) {
        return refuse_type(self, input, step);
    }
    step.to =
        steps_plain_type(input->type.family == INGOT_FAMILY_TIMESTAMP ? INGOT_FAMILY_TIMESTAMP_TZ
                                                                      : INGOT_FAMILY_TIMESTAMP);
    return apply(self, input, step);
}

static origin *shift_by_count(const reader *self, const ingot_value *operand, int64_t count)
{
    origin *input = trace(self, operand);
    const path_step step = {.kind = STEP_SHIFT, .to = input->type, .count = count};
    return input->type.family == INGOT_FAMILY_INTEGER || input->type.family == INGOT_FAMILY_DATE
               ? apply(self, input, step)
               : refuse_type(self, input, step);
}

/* Engines add the parts of an interval in different orders, which matters for months, and for days
 * where the clocks change. */
static origin *shift_by_duration(const reader *self, const ingot_value *operand,
                                 ingot_duration duration)
{
    origin *input = trace(self, operand);
    if (input->type.family == INGOT_FAMILY_DATE) {
        input = origin_cast(self->scope, input, steps_plain_type(INGOT_FAMILY_TIMESTAMP));
    }
    const int parts = (duration.months != 0) + (duration.days != 0) + (duration.microseconds != 0);
    const bool is_ordered =
        parts <= 1 || (duration.months == 0 && input->type.family == INGOT_FAMILY_TIMESTAMP);
    const path_step step = {
        .kind = STEP_SHIFT, .to = steps_plain_type(input->type.family), .duration = duration};
    if (steps_is_time(input->type) && is_ordered) {
        return apply(self, input, step);
    }
    origin *made = refuse_type(self, input, step);
    made->grain = is_ordered ? made->grain : INGOT_GRAIN_NONE;
    return made;
}

static origin *trace_shift(const reader *self, const ingot_value *operand,
                           const ingot_value *constant, int64_t sign)
{
    const int64_t count = ingot_get_integer(constant, "value", INT64_MIN);
    ingot_duration by = {0};
    if (ingot_is(constant, "kind", "integer") && count != INT64_MIN) {
        return shift_by_count(self, operand, sign * count);
    }
    if (ingot_is(constant, "kind", "interval") &&
        literal_interval(self->scope, ingot_get_text(constant, "value", NULL), &by)) {
        return shift_by_duration(
            self, operand,
            (ingot_duration){sign * by.months, sign * by.days, sign * by.microseconds});
    }
    return NULL;
}

/* Its type and its grain are those of its argument. */
static origin *trace_extreme(const reader *self, const ingot_value *argument)
{
    return origin_pass(self->scope, trace(self, argument),
                       "the cursor is an aggregate of its rows");
}

/* NULL unless it is understood. */
static origin *trace_built_in(const reader *self, const char *name, ingot_values arguments)
{
    if (arguments.count == 1 && ingot_word_in(name, "min max")) {
        return trace_extreme(self, arguments.items[0]);
    }
    if ((arguments.count == 2 || arguments.count == 3) && ingot_equal(name, "date_trunc")) {
        return trace_truncation(self, arguments);
    }
    if (arguments.count != 2) {
        return NULL;
    }
    if (ingot_equal(name, "timezone")) {
        return trace_zone(self, arguments);
    }
    if (ingot_equal(name, "-")) {
        return trace_shift(self, arguments.items[0], arguments.items[1], -1);
    }
    if (!ingot_equal(name, "+")) {
        return NULL;
    }
    origin *shifted = trace_shift(self, arguments.items[0], arguments.items[1], 1);
    return shifted != NULL ? shifted : trace_shift(self, arguments.items[1], arguments.items[0], 1);
}

static origin *trace(const reader *self, const ingot_value *expression)
{
    origin *found = NULL;
    if (ingot_is(expression, "kind", "column")) {
        found = trace_column(self, expression);
    } else if (ingot_is(expression, "kind", "cast") && ingot_get(expression, "type") != NULL) {
        const value_type type = {(int32_t)ingot_get_integer(expression, "family", 0),
                                 ingot_get_text(expression, "type", "")};
        found = origin_cast(self->scope, trace(self, ingot_get(expression, "operand")), type);
    } else if (ingot_get_boolean(expression, "built_in", false)) {
        found = trace_built_in(self, ingot_get_text(expression, "name", NULL),
                               ingot_get_items(expression, "arguments"));
    }
    return found != NULL ? found : not_understood(self, expression);
}

origin *trace_expression(tracer *self, const traced_from *from, const traced_columns *aliases,
                         const ingot_value *expression)
{
    return trace(&(reader){self, self->scope, from, aliases}, expression);
}
