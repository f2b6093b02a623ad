/*
 * One SELECT: its output columns, and what GROUP BY, DISTINCT and windows do to them.
 *
 * A changed row touches its whole group or partition. An output without an aggregate is the same
 * throughout a group, so the changed row's own values give it. That holds in a partition only for
 * what the partition is made by; any other output is widened to all of the partition's rows.
 */
#include "analysis/tracer.h"

/* Each widening reads its input twice, so the SQL doubles with each one that is nested. */
enum { MOST_WIDENINGS = 4 };

typedef struct selection {
    from_clause from;
    const ingot_value *statement;
    stage *stage;
    ingot_values groups;
    bool distinct;
    bool partitioned;
    ingot_values partition; /* the expressions that all windows, and DISTINCT ON, have in common */
} selection;

static bool lists(ingot_values expressions, const ingot_value *expression)
{
    for (size_t i = 0; i < expressions.count; i++) {
        if (syntax_same(expressions.items[i], expression)) {
            return true;
        }
    }
    return false;
}

static void partition_by(selection *self, ingot_values expressions)
{
    ingot_values common = {0};
    for (size_t i = 0; i < expressions.count; i++) {
        if (!self->partitioned || lists(self->partition, expressions.items[i])) {
            INGOT_PUSH(self->from.tracer->scope, common, expressions.items[i]);
        }
    }
    self->partition = common;
    self->partitioned = true;
}

/* A window that names another takes that one's PARTITION BY. */
static ingot_values partition_of(const selection *self, const ingot_value *window, const char *name)
{
    const ingot_values windows = ingot_get_items(self->statement, "windowClause");
    for (size_t i = windows.count; name != NULL && i-- > 0;) {
        const ingot_value *candidate = ingot_get(windows.items[i], "WindowDef");
        if (ingot_is(candidate, "name", name)) {
            window = candidate;
            name = ingot_get_text(window, "refname", NULL);
        }
    }
    return ingot_get_items(window, "partitionClause");
}

static ingot_status read_grouping(selection *self)
{
    static const char *const clauses[] = {"targetList", "havingClause", "sortClause",
                                          "distinctClause", "windowClause"};
    tracer *tracing = self->from.tracer;
    bool aggregates = ingot_get(self->statement, "havingClause") != NULL;
    syntax_list calls = {0};
    for (size_t i = 0; i < INGOT_COUNT(clauses); i++) {
        syntax_collect(tracing->scope, ingot_get(self->statement, clauses[i]), "FuncCall", &calls);
    }
    for (size_t i = 0; i < calls.count; i++) {
        const ingot_value *over = ingot_get(calls.items[i], "over");
        if (over != NULL) {
            const char *name = ingot_get_text(over, "name", ingot_get_text(over, "refname", NULL));
            partition_by(self, partition_of(self, over, name));
        } else {
            aggregates |=
                ingot_contains(&tracing->binding->aggregates, syntax_function_name(calls.items[i]));
        }
    }
    /* A plain DISTINCT is a list of one empty node. */
    const ingot_values distinct = ingot_get_items(self->statement, "distinctClause");
    self->distinct = distinct.count > 0;
    if (self->distinct && distinct.items[0]->items.count > 0) {
        partition_by(self, distinct);
    }
    self->groups = ingot_get_items(self->statement, "groupClause");

    if (aggregates && self->groups.count == 0) {
        return tracer_refuse(tracing, "an aggregate has no GROUP BY, so every change touches it; "
                                      "group it, and total the groups where the view is read");
    }
    if (self->partitioned && self->partition.count == 0) {
        return tracer_refuse(tracing, "a window spans all rows, so every change touches it; give "
                                      "all windows a PARTITION BY column in common");
    }
    return INGOT_OK;
}

static bool is_row_wise(const selection *self, const ingot_value *expression)
{
    const tracer *tracing = self->from.tracer;
    syntax_list calls = {0};
    syntax_collect(tracing->scope, expression, "GroupingFunc", &calls);
    bool row_wise = calls.count == 0;
    syntax_collect(tracing->scope, expression, "FuncCall", &calls);
    for (size_t i = 0; row_wise && i < calls.count; i++) {
        const char *name = syntax_function_name(calls.items[i]);
        row_wise = ingot_get(calls.items[i], "over") == NULL &&
                   !ingot_contains(&tracing->binding->aggregates, name) &&
                   !ingot_contains(&tracing->binding->generators, name);
    }
    return row_wise;
}

static bool partition_determines(const selection *self, const field_list *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        bool listed = false;
        for (size_t j = 0; j < self->partition.count; j++) {
            listed |= from_find_field(&self->from, self->partition.items[j]) == inputs->items[i];
        }
        if (!listed || self->from.tracer->binding->groups_loosely) {
            return false;
        }
    }
    return true;
}

static void trace_output(selection *self, const ingot_value *target)
{
    tracer *tracing = self->from.tracer;
    const ingot_value *expression = ingot_get(target, "val");
    const ingot_values parts = ingot_get_items(ingot_get(expression, "ColumnRef"), "fields");
    const char *own_name = parts.count > 0 ? syntax_string(parts.items[parts.count - 1]) : NULL;
    const field *column = from_find_field(&self->from, expression);
    const span text =
        syntax_span(tracing->scope, self->from.context->query, syntax_location(target));
    field *output = tracer_add_field(tracing, self->stage, ingot_get_text(target, "name", own_name),
                                     RANK_UNTRACED);
    const field_list *inputs = &output->value.inputs;

    if (!from_make_term(&self->from, expression, text, &output->value) ||
        !is_row_wise(self, expression)) {
        self->stage->row_for_row &= column != NULL;
        return;
    }
    const bool grouped = self->groups.count > 0;
    const bool is_group = lists(self->groups, expression);
    if (column == NULL && inputs->count > 0 &&
        (from_is_ambiguous(&self->from, inputs) ||
         (grouped && !is_group && tracing->binding->groups_loosely))) {
        return;
    }
    output->rank = column != NULL      ? column->rank
                   : inputs->count > 0 ? RANK_COMPUTED
                                       : RANK_CONSTANT;
    output->identifies = grouped ? is_group && self->groups.count == 1 && inputs->count > 0
                                 : column != NULL && column->identifies;
    output->merged =
        grouped || self->distinct || self->partitioned || (column != NULL && column->merged);
    if (self->partitioned && lists(self->partition, expression)) {
        self->stage->partition = output->value;
    } else if (self->partitioned && !partition_determines(self, inputs)) {
        output->widened = true;
        output->identifies = false;
        output->rank = RANK_WIDENED;
    }
}

/* Widening looks a partition's rows up by one of its expressions, so that one must be traced. */
static void finish_widening(selection *self)
{
    tracer *tracing = self->from.tracer;
    term *partition = &self->stage->partition;
    for (size_t i = 0; partition->sql == NULL && i < self->partition.count; i++) {
        field *column = from_find_field(&self->from, self->partition.items[i]);
        if (column != NULL && column->rank != RANK_UNTRACED) {
            partition->sql = column->alias;
            INGOT_PUSH(tracing->scope, partition->inputs, column);
        }
    }
    tracing->result->joins = true;
    if (partition->sql != NULL && !tracing->binding->groups_loosely &&
        tracing->widenings++ < MOST_WIDENINGS) {
        return;
    }
    for (size_t i = 0; i < self->stage->fields.count; i++) {
        field *output = self->stage->fields.items[i];
        output->rank = output->widened ? RANK_UNTRACED : output->rank;
    }
}

ingot_status select_trace_outputs(const from_clause *from, const ingot_value *select, stage *made)
{
    selection selecting = {.from = *from, .statement = select, .stage = made};
    INGOT_TRY(read_grouping(&selecting));

    made->row_for_row = made->left != NULL && made->left->row_for_row && made->complete &&
                        selecting.groups.count == 0 && !selecting.partitioned &&
                        !selecting.distinct && ingot_get(select, "sortClause") == NULL;
    const ingot_values targets = ingot_get_items(select, "targetList");
    for (size_t i = 0; i < targets.count; i++) {
        trace_output(&selecting, ingot_get(targets.items[i], "ResTarget"));
    }
    if (selecting.partitioned) {
        finish_widening(&selecting);
    }
    return INGOT_OK;
}
