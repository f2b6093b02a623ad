/*
 * The recursive descent through a query: statements, FROM items, views and CTEs. Once the parts of
 * a SELECT are traced, from.c works out its joins and conditions, and select.c its outputs.
 */
#include "analysis/tracer.h"

/* Views and CTEs unfold once for each use, so a short query can stand for a huge tree. */
enum { MOST_NUMBERS = 50000, MOST_TABLES = 64 };

static const struct {
    const char *key;
    const char *reason;
} forbidden[] = {
    {"limitCount", "the query has a LIMIT; apply it where the view is read"},
    {"limitOffset", "the query has an OFFSET; apply it where the view is read"},
    {"SubLink", "the query has a subquery in an expression; write it as a join"},
    {"GroupingSet",
     "the query has ROLLUP, CUBE or GROUPING SETS; total the view where it is read instead"},
    {"recursive", "the query is recursive"},
    {"RangeTableSample", "the query samples a table"},
    {"LockingClause", "the query locks rows"},
};

/* Without an ORDER BY, their result depends on the order in which rows happen to be read. */
static const char *const ordered_aggregates[] = {"array_agg", "string_agg",      "json_agg",
                                                 "jsonb_agg", "json_object_agg", "jsonb_object_agg",
                                                 "xmlagg",    "any_value"};

/* `select` is the body of a SelectStmt, in any of its forms. */
static ingot_status trace_statement(tracer *self, const context *outer, const ingot_value *select,
                                    stage **traced);
static ingot_status trace_item(from_clause *self, const ingot_value *item, const stage **traced);

static ingot_status check_constructs(tracer *self, const ingot_value *select)
{
    syntax_list found = {0};
    for (size_t i = 0; i < INGOT_COUNT(forbidden); i++) {
        syntax_collect(self->scope, select, forbidden[i].key, &found);
        if (found.count > 0) {
            return tracer_refuse(self, "%s", forbidden[i].reason);
        }
    }
    const ingot_names ordered = {(const char **)ordered_aggregates, INGOT_COUNT(ordered_aggregates),
                                 0};
    syntax_collect(self->scope, select, "FuncCall", &found);
    for (size_t i = 0; i < found.count; i++) {
        const ingot_value *call = found.items[i];
        const char *name = syntax_function_name(call);
        if (ingot_contains(&ordered, name) && ingot_get(call, "agg_order") == NULL &&
            ingot_get(call, "agg_distinct") == NULL && ingot_get(call, "over") == NULL) {
            return tracer_refuse(self, "%s() depends on the order of rows; give it an ORDER BY",
                                 name);
        }
    }
    return INGOT_OK;
}

static ingot_status trace_query(tracer *self, const char *query, stage **traced)
{
    const context whole = {.query = query};
    const ingot_value *select = NULL;
    if (self->capture->parse(self->scope, query, &select) != INGOT_OK) {
        return tracer_refuse(self, "the query could not be analysed: %s",
                             self->scope->error->message);
    }
    INGOT_TRY(check_constructs(self, select));
    return trace_statement(self, &whole, select, traced);
}

static stage *trace_table(tracer *self, const ingot_dependency *table, bool whole)
{
    stage *read = tracer_open_stage(self, STAGE_TABLE);
    const ingot_columns *columns = &table->relation->columns;
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->items[i]->name;
        const key_rank rank = ingot_contains(&table->unique_columns, name)    ? RANK_UNIQUE
                              : ingot_contains(&table->indexed_columns, name) ? RANK_INDEXED
                                                                              : RANK_PLAIN;
        field *column = tracer_add_field(self, read, name, rank);
        column->value.sql = name;
        column->identifies = rank == RANK_UNIQUE;
    }
    read->table = table;
    read->row_for_row = whole;
    read->rows = table->relation->rows > 0 ? table->relation->rows : 0;
    tracer_close_stage(self, read);
    INGOT_PUSH(self->scope, self->result->tables, read);
    return read;
}

/* `range` is the body of a RangeVar, which names a CTE, a view or a table. */
static ingot_status trace_relation(tracer *self, const context *outer, const ingot_value *range,
                                   stage **traced)
{
    const char *schema = ingot_get_text(range, "schemaname", NULL);
    const char *name = ingot_get_text(range, "relname", NULL);
    for (const context *link = outer; schema == NULL && link != NULL; link = link->outer) {
        if (ingot_is(link->cte, "ctename", name)) {
            const ingot_value *select = ingot_get(ingot_get(link->cte, "ctequery"), "SelectStmt");
            INGOT_TRY(trace_statement(self, link->outer, select, traced));
            rename_fields(*traced, ingot_get_items(link->cte, "aliascolnames"));
            return INGOT_OK;
        }
    }
    for (size_t i = 0; i < self->binding->dependencies.count; i++) {
        const ingot_dependency *dependency = self->binding->dependencies.items[i];
        const ingot_relation *relation = dependency->relation;
        if (!ingot_equal(relation->schema, schema) || !ingot_equal(relation->name, name)) {
            continue;
        }
        if (relation->kind != INGOT_VIEW) {
            *traced = trace_table(self, dependency, ingot_get_boolean(range, "inh", false));
            return INGOT_OK;
        }
        if (trace_query(self, relation->query, traced) != INGOT_OK) {
            return tracer_refuse(self, "in view \"%s\", %s", ingot_display(self->scope, relation),
                                 self->scope->error->message);
        }
        for (size_t j = 0; j < relation->columns.count && j < (*traced)->fields.count; j++) {
            (*traced)->fields.items[j]->name = relation->columns.items[j]->name;
        }
        return INGOT_OK;
    }
    return tracer_refuse(self, "the query reads \"%s\", whose changes cannot be captured", name);
}

static key_rank rank_of_both(const field *left, const field *right)
{
    const key_rank lower = left->rank < right->rank ? left->rank : right->rank;
    /* A constant that tells the branches apart does narrow the rows down. */
    return lower == RANK_CONSTANT ? RANK_COMPUTED : lower;
}

/* Whatever the operation, a row of the result changes only when an equal one of a side does. */
static ingot_status trace_set(tracer *self, const context *outer, const ingot_value *select,
                              stage **traced)
{
    stage *set = tracer_open_stage(self, STAGE_SET);
    stage *left = NULL;
    stage *right = NULL;
    INGOT_TRY(trace_statement(self, outer, ingot_get(select, "larg"), &left));
    INGOT_TRY(trace_statement(self, outer, ingot_get(select, "rarg"), &right));
    if (left->fields.count != right->fields.count) {
        return tracer_refuse(self, "the query could not be analysed: its branches differ");
    }
    const bool merges =
        !ingot_is(select, "op", "SETOP_UNION") || !ingot_get_boolean(select, "all", false);
    for (size_t i = 0; i < left->fields.count; i++) {
        field *one = left->fields.items[i];
        field *other = right->fields.items[i];
        field *both = tracer_add_field(self, set, one->name, rank_of_both(one, other));
        INGOT_PUSH(self->scope, both->value.inputs, one);
        INGOT_PUSH(self->scope, both->value.inputs, other);
        both->identifies = one->identifies && other->identifies;
        both->merged = merges || one->merged || other->merged;
    }
    set->left = left;
    set->right = right;
    tracer_close_stage(self, set);
    *traced = set;
    return INGOT_OK;
}

static stage *trace_values(tracer *self, const ingot_value *first_row)
{
    stage *values = tracer_open_stage(self, STAGE_OPAQUE);
    for (size_t i = 0; i < ingot_get_items(ingot_get(first_row, "List"), "items").count; i++) {
        tracer_add_field(self, values, ingot_format(self->scope, "column%zu", i + 1),
                         RANK_UNTRACED);
    }
    tracer_close_stage(self, values);
    return values;
}

static ingot_status trace_join(from_clause *self, const ingot_value *syntax, const stage **traced)
{
    if (ingot_get(syntax, "alias") != NULL || ingot_get(syntax, "join_using_alias") != NULL) {
        return tracer_refuse(self->tracer, "a join has an alias; make it a subquery instead");
    }
    stage *join = from_open_join(self, syntax);
    INGOT_TRY(trace_item(self, ingot_get(syntax, "larg"), &join->left));
    INGOT_TRY(trace_item(self, ingot_get(syntax, "rarg"), &join->right));
    from_close_join(self, syntax, join);
    *traced = join;
    return INGOT_OK;
}

static ingot_status trace_item(from_clause *self, const ingot_value *item, const stage **traced)
{
    const ingot_value *body = item->items.items[0];
    stage *read = NULL;
    if (ingot_equal(body->key, "JoinExpr")) {
        return trace_join(self, body, traced);
    }
    if (ingot_equal(body->key, "RangeVar")) {
        INGOT_TRY(trace_relation(self->tracer, self->context, body, &read));
    } else if (!ingot_equal(body->key, "RangeSubselect")) {
        read = tracer_open_stage(self->tracer, STAGE_OPAQUE);
        tracer_close_stage(self->tracer, read);
    } else if (ingot_get_boolean(body, "lateral", false)) {
        return tracer_refuse(self->tracer, "the query has a LATERAL subquery; write it as a join");
    } else {
        const ingot_value *select = ingot_get(ingot_get(body, "subquery"), "SelectStmt");
        INGOT_TRY(trace_statement(self->tracer, self->context, select, &read));
    }
    from_add_source(self, body, read);
    *traced = read;
    return INGOT_OK;
}

/* A SELECT that is neither a set operation nor VALUES. */
static ingot_status trace_select(tracer *self, const context *outer, const ingot_value *select,
                                 stage **traced)
{
    stage *made = tracer_open_stage(self, STAGE_SELECT);
    from_clause from = {self, outer};
    const ingot_values items = ingot_get_items(select, "fromClause");
    for (size_t i = 0; i < items.count; i++) {
        const stage *item = NULL;
        INGOT_TRY(trace_item(&from, items.items[i], &item));
        from_add_item(&from, made, item);
    }
    INGOT_TRY(from_finish(&from, select, made));
    INGOT_TRY(select_trace_outputs(&from, select, made));
    tracer_close_stage(self, made);
    *traced = made;
    return INGOT_OK;
}

static ingot_status trace_statement(tracer *self, const context *outer, const ingot_value *select,
                                    stage **traced)
{
    if (self->fields.count > MOST_NUMBERS || self->result->tables.count > MOST_TABLES) {
        return tracer_refuse(self, "the query is too large to analyse; store a part of it");
    }
    const ingot_values ctes = ingot_get_items(ingot_get(select, "withClause"), "ctes");
    for (size_t i = 0; i < ctes.count; i++) {
        context *link = INGOT_NEW(self->scope, context);
        *link = (context){outer->query, ingot_get(ctes.items[i], "CommonTableExpr"), outer};
        outer = link;
    }
    const ingot_values rows = ingot_get_items(select, "valuesLists");
    if (rows.count > 0) {
        *traced = trace_values(self, rows.items[0]);
        return INGOT_OK;
    }
    return ingot_is(select, "op", "SETOP_NONE") ? trace_select(self, outer, select, traced)
                                                : trace_set(self, outer, select, traced);
}

ingot_status lineage_trace(ingot_scope *scope, const ingot_capture *capture,
                           const ingot_binding *binding, lineage *traced)
{
    tracer self = {.scope = scope, .capture = capture, .binding = binding, .result = traced};
    if (capture->parse == NULL) {
        return tracer_refuse(&self, "the query could not be analysed: the adapter has no parser");
    }
    stage *root = NULL;
    INGOT_TRY(trace_query(&self, binding->query, &root));
    traced->root = root;
    return root->fields.count == binding->columns.count
               ? INGOT_OK
               : tracer_refuse(&self, "the query could not be analysed: its columns are unclear");
}
