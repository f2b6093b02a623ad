/* The columns that a query gives. */
#include "services/cursor/proof/tracer.h"

typedef struct selection {
    tracer *tracer;
    const ingot_value *node;
    traced_from from;
    traced_columns items;
    traced_columns aliases; /* the items that a bare name in a key may stand for */
    partitions partitions;
    const char *obstacle;
} selection;

static traced_columns trace_star(selection *self, const ingot_value *star)
{
    tracer *trace = self->tracer;
    const char *table = ingot_get_text(star, "table", NULL);
    const traced_columns *all =
        table == NULL ? &self->from.columns : columns_of_table(trace, &self->from, table);
    const ingot_values excluded = ingot_get_items(star, "exclude");
    const ingot_values replaced = ingot_get_items(star, "replace");
    if (all == NULL || (excluded.count + replaced.count > 0 && !columns_are_named(all))) {
        return columns_unknown(trace);
    }
    traced_columns columns = columns_obstruct(trace, all, NULL);
    for (size_t i = 0; i < excluded.count + replaced.count; i++) {
        const ingot_value *item = i < excluded.count ? NULL : replaced.items[i - excluded.count];
        traced_column *found =
            columns_find(trace, &columns,
                         item == NULL ? excluded.items[i]->text : ingot_get_text(item, "as", ""));
        if (found == NULL || ingot_is(item, "kind", "many")) {
            return columns_unknown(trace);
        }
        if (item != NULL) {
            found->origin = trace_expression(trace, &self->from, NULL, item);
        } else {
            columns.count--;
            memmove(found, found + 1,
                    (size_t)(columns.items + columns.count - found) * sizeof *found);
        }
    }
    return columns;
}

static void add_item(selection *self, const ingot_value *item)
{
    tracer *trace = self->tracer;
    if (ingot_is(item, "kind", "star") || ingot_is(item, "kind", "many")) {
        const traced_columns columns =
            ingot_is(item, "kind", "star") ? trace_star(self, item) : columns_unknown(trace);
        columns_add(trace, &self->items, &columns);
        return;
    }
    INGOT_PUSH(trace->scope, self->items,
               (traced_column){ingot_get_text(item, "as", NULL),
                               trace_expression(trace, &self->from, NULL, item)});
}

/* Of two items with one name, none stands for it. */
static void list_aliases(selection *self)
{
    self->aliases = columns_obstruct(self->tracer, &self->items, NULL);
    for (size_t i = 0; i < self->items.count; i++) {
        traced_column *alias = &self->aliases.items[i];
        if (alias->name != NULL && columns_find(self->tracer, &self->items, alias->name) == NULL) {
            alias->origin = columns_unresolved(self->tracer, alias->name);
        }
    }
}

static bool is_bare_name(const ingot_value *expression)
{
    return ingot_is(expression, "kind", "column") && ingot_get(expression, "table") == NULL;
}

/* With `by_item`, a position or a bare name is first of all an item, as in ORDER BY. */
static origin *trace_key(selection *self, const ingot_value *key, bool by_item, bool by_alias)
{
    tracer *trace = self->tracer;
    if (by_item && ingot_is(key, "kind", "integer")) {
        return columns_at(trace, &self->items, (size_t)ingot_get_integer(key, "value", 0) - 1);
    }
    if (by_item && is_bare_name(key)) {
        return columns_are_named(&self->items)
                   ? trace_expression(trace, &self->from, &self->aliases, key)
                   : columns_unresolved(trace, NULL);
    }
    origin *plain = trace_expression(trace, &self->from, by_alias ? &self->aliases : NULL, key);
    const origin *base = plain;
    while (base->step != NULL) {
        base = base->inputs.items[0];
    }
    /* A name that no column has can only be an alias. */
    const bool must_be_alias = base->unresolved && columns_are_named(&self->from.columns) &&
                               ingot_get_boolean(trace->root, "reads_aliases", false);
    return must_be_alias ? trace_expression(trace, &self->from, &self->aliases, key) : plain;
}

/* Where a name is both a column and an alias, an engine that reads aliases picks by rules that
 * depend on the grouping. The cursor must then be determined whichever it picks. */
static void add_partition(selection *self, ingot_values keys, bool by_item, const char *obstacle)
{
    ingot_scope *scope = self->tracer->scope;
    const int readings = ingot_get_boolean(self->tracer->root, "reads_aliases", false) ? 2 : 1;
    for (int reading = 0; reading < readings; reading++) {
        partition made = {.obstacle = obstacle};
        for (size_t i = 0; i < keys.count; i++) {
            origin *key = trace_key(self, keys.items[i], by_item, reading == 1);
            INGOT_PUSH(scope, made.keys, key);
        }
        INGOT_PUSH(scope, self->partitions, made);
    }
}

/* The windows of a query inside an expression are that query's own. */
static void find_windows(selection *self, const ingot_value *value)
{
    if (ingot_is(value, "kind", "window")) {
        add_partition(self, ingot_get_items(value, "partition"), false,
                      "a window is not partitioned by the cursor");
    }
    if (ingot_get_boolean(value, "opaque", false)) {
        self->obstacle = ingot_format(self->tracer->scope, "\"%s\" may hide a window",
                                      ingot_get_text(value, "name", ""));
    }
    for (size_t i = 0; i < value->items.count; i++) {
        const ingot_value *part = value->items.items[i];
        if (!ingot_word_in(ingot_get_text(part, "kind", NULL), "select union") &&
            !ingot_word_in(part->key, "with from")) {
            find_windows(self, part);
        }
    }
}

static traced_columns trace_select(tracer *trace, const ingot_value *node)
{
    selection self = {trace, node, trace_from(trace, ingot_get(node, "from"))};
    const ingot_values items = ingot_get_items(node, "items");
    for (size_t i = 0; i < items.count; i++) {
        add_item(&self, items.items[i]);
    }
    list_aliases(&self);
    find_windows(&self, node);
    if (ingot_get(node, "distinct_on") != NULL) {
        add_partition(&self, ingot_get_items(node, "distinct_on"), true,
                      "DISTINCT ON is not keyed by the cursor");
    }
    for (size_t i = 0; i < self.items.count; i++) {
        traced_column *item = &self.items.items[i];
        if (item->origin != NULL) {
            item->origin = origin_pass(trace->scope, item->origin, self.obstacle);
            item->origin->partitions = self.partitions;
        }
    }
    return self.items;
}

static traced_columns trace_union(tracer *self, const ingot_value *node)
{
    const ingot_values branches = ingot_get_items(node, "branches");
    INGOT_LIST(traced_columns) traced = {0};
    for (size_t i = 0; i < branches.count; i++) {
        const traced_columns columns = trace_query(self, branches.items[i]);
        INGOT_PUSH(self->scope, traced, columns);
    }
    if (traced.count == 0) {
        return columns_unknown(self);
    }
    traced_columns united = columns_obstruct(self, &traced.items[0], NULL);
    for (size_t position = 0; position < united.count; position++) {
        origins parts = {0};
        for (size_t i = 0; i < traced.count; i++) {
            INGOT_PUSH(self->scope, parts, columns_at(self, &traced.items[i], position));
        }
        if (united.items[position].origin != NULL) {
            united.items[position].origin = origin_unite(self->scope, &parts);
        }
    }
    return united;
}

traced_columns trace_query(tracer *self, const ingot_value *query)
{
    const traced_columns columns = ingot_is(query, "kind", "select")  ? trace_select(self, query)
                                   : ingot_is(query, "kind", "union") ? trace_union(self, query)
                                                                      : columns_unknown(self);
    return columns_obstruct(self, &columns, tracer_construct(self, query));
}
