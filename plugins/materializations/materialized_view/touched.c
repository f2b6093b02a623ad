/*
 * Imagine the tables going from their old rows to their new ones one at a time. A row of the
 * query that differs in the end must differ in one of those steps, and in that step every other
 * table is wholly old or wholly new, so its rows are among those that it has now or has logged.
 *
 * So for each changed table, the *focus*, this writes the query's skeleton with the log in that
 * table's place, and table plus log in the place of each other one. The skeleton keeps only what
 * can never lose a row by being given more: it groups nothing, drops untraced conditions, and lets
 * an outer join give each row both with and without its match. Too many keys only cost time.
 *
 * This SQL is PostgreSQL's. It runs only where the adapter captures changes (INGOT_CAN_CAPTURE).
 */
#include "touched.h"

typedef struct writer {
    ingot_scope *scope;
    const lineage *lineage;
    const ingot_change_logs *logs;
    bool only_notes_columns; /* only noting which columns are used, as if every table had changed */
} writer;

/* With a NULL focus: every row that the stage can have had at any step. */
static const char *rows_of(const writer *self, const stage *from, const field_list *wanted,
                           const stage *focus);

static ingot_change_log *log_of(const ingot_change_logs *logs, const stage *table)
{
    for (size_t i = 0; i < logs->count; i++) {
        if (logs->items[i]->table == table->table->relation) {
            return logs->items[i];
        }
    }
    return NULL;
}

static bool has_changed(const writer *self, const stage *subtree)
{
    for (size_t i = 0; i < self->lineage->tables.count; i++) {
        const stage *table = self->lineage->tables.items[i];
        if (stage_holds(subtree, table->first) &&
            (self->only_notes_columns || log_of(self->logs, table)->count > 0)) {
            return true;
        }
    }
    return false;
}

static const stage *focus_within(const stage *subtree, const stage *focus)
{
    return focus != NULL && stage_holds(subtree, focus->first) ? focus : NULL;
}

static void add_inputs(const writer *self, field_list *list, const term *used)
{
    for (size_t i = 0; i < used->inputs.count; i++) {
        field_list_add(self->scope, list, used->inputs.items[i]);
    }
}

static const char *conditions_of(const writer *self, const stage *from, field_list *inputs)
{
    ingot_buffer sql = ingot_new_buffer(self->scope);
    for (size_t i = 0; i < from->conditions.count; i++) {
        ingot_separate(&sql, " AND ");
        ingot_append(&sql, from->conditions.items[i].sql);
        add_inputs(self, inputs, &from->conditions.items[i]);
    }
    return sql.length > 0 ? sql.text : "true";
}

static void add_output(ingot_buffer *outputs, const char *sql, const field *output)
{
    ingot_separate(outputs, ", ");
    ingot_append_sql(outputs, "%s AS %s", sql, output->alias);
}

static const char *table_rows(const writer *self, const stage *table, const field_list *wanted,
                              const stage *focus)
{
    ingot_scope *scope = self->scope;
    ingot_change_log *log = log_of(self->logs, table);
    ingot_buffer outputs = ingot_new_buffer(scope);
    for (size_t i = 0; i < wanted->count; i++) {
        const char *column = wanted->items[i]->value.sql;
        add_output(&outputs, ingot_sql(scope, "%I", column), wanted->items[i]);
        if (self->only_notes_columns && !ingot_contains(&log->columns, column)) {
            INGOT_PUSH(scope, log->columns, column);
        }
    }
    const char *present = ingot_sql(scope, "SELECT %s FROM %s", outputs.text, log->table->sql);
    if (self->only_notes_columns || log->count == 0) {
        return present;
    }
    const char *logged = ingot_sql(scope, "SELECT %s FROM %s", outputs.text, log->entries->sql);
    return focus != NULL ? logged : ingot_sql(scope, "%s UNION ALL %s", present, logged);
}

/* Every row of each partition that holds a touched one. */
static const char *widened_rows(const writer *self, const stage *select, const char *outputs,
                                field_list inputs, const stage *focus)
{
    ingot_scope *scope = self->scope;
    const char *partition = select->partition.sql;
    field_list probe = {0};
    const char *conditions = conditions_of(self, select, &probe);
    add_inputs(self, &probe, &select->partition);
    add_inputs(self, &inputs, &select->partition);

    const char *all = ingot_sql(scope, "SELECT %s FROM (%s) AS input WHERE %s", outputs,
                                rows_of(self, select->left, &inputs, NULL), conditions);
    const char *touched = ingot_sql(scope, "FROM (%s) AS input WHERE %s",
                                    rows_of(self, select->left, &probe, focus), conditions);
    return ingot_sql(scope,
                     "%s AND (%s) IN (SELECT %s %s)\n"
                     "UNION ALL\n"
                     "%s AND (%s) IS NULL AND EXISTS (SELECT %s AND (%s) IS NULL)",
                     all, partition, partition, touched, all, partition, touched, partition);
}

static const char *select_rows(const writer *self, const stage *select, const field_list *wanted,
                               const stage *focus)
{
    ingot_buffer outputs = ingot_new_buffer(self->scope);
    field_list inputs = {0};
    bool widened = false;
    for (size_t i = 0; i < wanted->count; i++) {
        add_output(&outputs, wanted->items[i]->value.sql, wanted->items[i]);
        add_inputs(self, &inputs, &wanted->items[i]->value);
        widened |= wanted->items[i]->widened;
    }
    const char *conditions = conditions_of(self, select, &inputs);
    if (select->left == NULL) {
        return ingot_sql(self->scope, "SELECT %s WHERE %s", outputs.text, conditions);
    }
    if (widened && focus != NULL) {
        return widened_rows(self, select, outputs.text, inputs, focus);
    }
    return ingot_sql(self->scope, "SELECT %s\nFROM (%s) AS input\nWHERE %s", outputs.text,
                     rows_of(self, select->left, &inputs, focus), conditions);
}

/* A branch without the focus gives no rows, but it still affects the columns' types. */
static const char *set_rows(const writer *self, const stage *set, const field_list *wanted,
                            const stage *focus)
{
    ingot_buffer sql = ingot_new_buffer(self->scope);
    for (size_t side = 0; side < 2; side++) {
        const stage *branch = side == 0 ? set->left : set->right;
        const stage *inner = focus_within(branch, focus);
        ingot_buffer outputs = ingot_new_buffer(self->scope);
        field_list inputs = {0};
        for (size_t i = 0; i < wanted->count; i++) {
            field *input = wanted->items[i]->value.inputs.items[side];
            add_output(&outputs, input->alias, wanted->items[i]);
            INGOT_PUSH(self->scope, inputs, input);
        }
        ingot_separate(&sql, "\nUNION ALL\n");
        ingot_append_sql(&sql, "SELECT %s FROM (%s) AS branch%s", outputs.text,
                         rows_of(self, branch, &inputs, inner),
                         inner == focus ? "" : " WHERE false");
    }
    return sql.text;
}

typedef struct join_side {
    const stage *stage;
    const stage *focus;
    const char *presence; /* the column that says whether a variant of a row has this side */
    bool optional;        /* the join keeps the other side's rows without it */
    bool padded;          /* each row comes without it too, since its match may have come or gone */
    field_list wanted;
} join_side;

static join_side side_of(const writer *self, const stage *join, bool left, const stage *focus,
                         const field_list *used)
{
    join_side side = {.stage = left ? join->left : join->right,
                      .presence = left ? "has_left" : "has_right",
                      .optional = left ? join->keeps_right : join->keeps_left};
    side.focus = focus_within(side.stage, focus);
    for (size_t i = 0; i < used->count; i++) {
        if (stage_holds(side.stage, used->items[i]->number)) {
            INGOT_PUSH(self->scope, side.wanted, used->items[i]);
        }
    }
    const bool certain =
        join->complete && side.stage->row_for_row && !has_changed(self, side.stage);
    side.padded = side.optional && side.wanted.count > 0 && !certain;
    return side;
}

/* Whether `side` alone has all that is asked of the join. */
static bool suffices(const join_side *side, const join_side *other)
{
    return other->wanted.count == 0 && other->focus == NULL && !side->optional;
}

static const char *side_rows(const writer *self, const stage *join, const join_side *side,
                             ingot_buffer *outputs)
{
    field_list inputs = {0};
    for (size_t i = 0; i < side->wanted.count; i++) {
        field *output = side->wanted.items[i];
        add_output(outputs,
                   side->padded ? ingot_sql(self->scope, "CASE WHEN %s THEN %s END", side->presence,
                                            output->alias)
                                : output->alias,
                   output);
        INGOT_PUSH(self->scope, inputs, output);
    }
    field_list compared = {0};
    conditions_of(self, join, &compared);
    for (size_t i = 0; i < compared.count; i++) {
        if (stage_holds(side->stage, compared.items[i]->number)) {
            field_list_add(self->scope, &inputs, compared.items[i]);
        }
    }
    return rows_of(self, side->stage, &inputs, side->focus);
}

/* `used` has only fields of the two sides. */
static const char *joined_rows(const writer *self, const stage *join, const field_list *used,
                               const stage *focus)
{
    static const char *const kinds[2][2] = {{"INNER", "RIGHT"}, {"LEFT", "FULL"}};
    const join_side left = side_of(self, join, true, focus, used);
    const join_side right = side_of(self, join, false, focus, used);
    if (suffices(&left, &right) || suffices(&right, &left)) {
        const join_side *alone = suffices(&left, &right) ? &left : &right;
        return rows_of(self, alone->stage, &alone->wanted, alone->focus);
    }

    ingot_buffer outputs = ingot_new_buffer(self->scope);
    ingot_buffer sql = ingot_new_buffer(self->scope);
    field_list compared = {0};
    const char *left_rows = side_rows(self, join, &left, &outputs);
    const char *right_rows = side_rows(self, join, &right, &outputs);
    /* A row that matches nothing in the focus is not touched by it. */
    const char *kind =
        kinds[right.optional && right.focus == NULL][left.optional && left.focus == NULL];
    ingot_append_sql(&sql, "SELECT %s\nFROM (%s) AS one\n%s JOIN (%s) AS other ON %s", outputs.text,
                     left_rows, kind, right_rows, conditions_of(self, join, &compared));
    if (left.padded || right.padded) {
        ingot_append_sql(
            &sql, "\nCROSS JOIN (VALUES (true, true)%s%s) AS variant (has_left, has_right)",
            left.padded ? ", (false, true)" : "", right.padded ? ", (true, false)" : "");
    }
    return sql.text;
}

static const char *join_rows(const writer *self, const stage *join, const field_list *wanted,
                             const stage *focus)
{
    ingot_buffer outputs = ingot_new_buffer(self->scope);
    field_list used = {0};
    for (size_t i = 0; i < wanted->count; i++) {
        field *output = wanted->items[i];
        if (stage_holds(join->left, output->number) || stage_holds(join->right, output->number)) {
            add_output(&outputs, output->alias, output);
            field_list_add(self->scope, &used, output);
        } else {
            add_output(&outputs, output->value.sql, output);
            add_inputs(self, &used, &output->value);
        }
    }
    return ingot_sql(self->scope, "SELECT %s FROM (%s) AS joined", outputs.text,
                     joined_rows(self, join, &used, focus));
}

static const char *rows_of(const writer *self, const stage *from, const field_list *wanted,
                           const stage *focus)
{
    switch (from->kind) {
    case STAGE_TABLE:
        return table_rows(self, from, wanted, focus);
    case STAGE_SELECT:
        return select_rows(self, from, wanted, focus);
    case STAGE_JOIN:
        return join_rows(self, from, wanted, focus);
    case STAGE_SET:
        return set_rows(self, from, wanted, focus);
    case STAGE_OPAQUE:
        break;
    }
    return "SELECT"; /* one row, which stands for any */
}

static const char *write_all(const writer *self, const field_list *key)
{
    ingot_buffer sql = ingot_new_buffer(self->scope);
    for (size_t i = 0; i < self->lineage->tables.count; i++) {
        const stage *table = self->lineage->tables.items[i];
        if (has_changed(self, table)) {
            ingot_separate(&sql, "\nUNION ALL\n");
            ingot_append_sql(&sql, "(%s)", rows_of(self, self->lineage->root, key, table));
        }
    }
    return sql.text;
}

ingot_change_logs touched_logs(ingot_scope *scope, const lineage *traced, const field_list *key,
                               const ingot_relation *view)
{
    ingot_change_logs logs = {0};
    for (size_t i = 0; i < traced->tables.count; i++) {
        const stage *table = traced->tables.items[i];
        if (log_of(&logs, table) == NULL) {
            INGOT_PUSH(
                scope, logs,
                INGOT_MAKE(scope, ingot_change_log, .view = view, .table = table->table->relation));
        }
    }
    write_all(&(writer){scope, traced, &logs, .only_notes_columns = true}, key);
    return logs;
}

const char *touched_sql(ingot_scope *scope, const lineage *traced, const field_list *key,
                        const ingot_change_logs *logs)
{
    return write_all(&(writer){scope, traced, logs, .only_notes_columns = false}, key);
}
