/* The columns that a query gives, and those of what follows its FROM, which may be a query again.
 */
#include "services/cursor/proof/tracer.h"

#define NULLABLE "it is on the nullable side of a join"

static traced_from trace_from(tracer *self, const ingot_value *source);

static traced_columns trace_mention(tracer *self, mention *read)
{
    traced_columns columns = {0};
    for (size_t i = 0; i < read->columns.count; i++) {
        const ingot_column *column = read->columns.items[i];
        INGOT_PUSH(self->scope, columns,
                   (traced_column){column->name, origin_of_column(self->scope, read, column)});
    }
    return columns.count > 0 ? columns : columns_unknown(self);
}

static traced_columns trace_common(tracer *self, common_table *common)
{
    if (!common->traced) {
        common->traced = true;
        common->columns = columns_unknown(self);
        const traced_columns given = trace_query(self, ingot_get(common->node, "query"));
        common->columns = columns_expose(self, &given, ingot_get_items(common->node, "columns"));
    }
    const char *name = ingot_get_text(common->node, "name", "");
    const char *obstacle = NULL;
    if (common->reads > 1) {
        obstacle = ingot_format(self->scope, "its CTE \"%s\" is read more than once", name);
    } else if (self->opaque_call != NULL) {
        obstacle =
            ingot_format(self->scope, "\"%s\" may read its CTE \"%s\"", self->opaque_call, name);
    }
    return columns_obstruct(self, &common->columns, obstacle);
}

static traced_columns trace_table(tracer *self, const ingot_value *node)
{
    for (size_t i = 0; i < self->tables.count; i++) {
        const table_meaning *meaning = &self->tables.items[i];
        if (meaning->node == node && meaning->common != NULL) {
            return trace_common(self, meaning->common);
        }
        if (meaning->node == node && meaning->mention != NULL) {
            return trace_mention(self, meaning->mention);
        }
    }
    return columns_unknown(self);
}

static void obstruct(tracer *self, traced_from *from, const char *obstacle)
{
    from->columns = columns_obstruct(self, &from->columns, obstacle);
    for (size_t i = 0; i < from->tables.count; i++) {
        traced_columns *columns = &from->tables.items[i].columns;
        *columns = columns_obstruct(self, columns, obstacle);
    }
}

/* Takes a column out of the list, and returns it. If it is not found, it is one of those without a
 * name, so their number is no longer known. */
static origin *take_column(tracer *self, traced_columns *list, const char *name, size_t *position)
{
    const traced_column *found = columns_find(self, list, name);
    traced_columns rest = found == NULL ? columns_unknown(self) : (traced_columns){0};
    *position = found == NULL ? 0 : (size_t)(found - list->items);
    for (size_t i = 0; i < list->count; i++) {
        if (&list->items[i] != found) {
            INGOT_PUSH(self->scope, rest, list->items[i]);
        }
    }
    *list = rest;
    return found == NULL ? columns_unresolved(self, name) : found->origin;
}

/* Engines differ in the type that they give two columns of different types. */
static origin *merge(tracer *self, const char *type, origin *left, origin *right)
{
    origin *kept = ingot_equal(type, "right") ? right : left;
    const bool alike =
        left->type.family == right->type.family && (left->type.family == INGOT_FAMILY_INTEGER ||
                                                    ingot_equal(left->type.name, right->type.name));
    if (alike) {
        return kept;
    }
    origin *merged =
        origin_unknown(self->scope, "the type that USING gives the cursor is not known");
    INGOT_PUSH(self->scope, merged->inputs, kept);
    return merged;
}

static void insert_column(tracer *self, traced_columns *list, size_t position, traced_column column)
{
    INGOT_PUSH(self->scope, *list, column);
    memmove(list->items + position + 1, list->items + position,
            (list->count - 1 - position) * sizeof *list->items);
    list->items[position] = column;
}

static ingot_names shared_names(tracer *self, const traced_columns *left,
                                const traced_columns *right)
{
    ingot_names names = {0};
    for (size_t i = 0; i < left->count; i++) {
        for (size_t j = 0; j < right->count; j++) {
            if (tracer_same_name(self, left->items[i].name, right->items[j].name)) {
                INGOT_PUSH(self->scope, names, left->items[i].name);
                break;
            }
        }
    }
    return names;
}

static traced_columns join_columns(tracer *self, const ingot_value *join, traced_columns left,
                                   traced_columns right)
{
    const bool natural = ingot_get_boolean(join, "natural", false);
    if (natural && !(columns_are_named(&left) && columns_are_named(&right))) {
        return columns_unknown(self);
    }
    const ingot_names names =
        natural ? shared_names(self, &left, &right) : ingot_get_names(self->scope, join, "using");
    const bool merges_first = ingot_get_boolean(self->root, "merges_first", false);
    traced_columns joined = {0};
    for (size_t i = 0; i < names.count; i++) {
        size_t position = 0;
        origin *other = take_column(self, &right, names.items[i], &position);
        origin *own = take_column(self, &left, names.items[i], &position);
        const traced_column merged = {names.items[i],
                                      merge(self, ingot_get_text(join, "type", ""), own, other)};
        if (merges_first) {
            INGOT_PUSH(self->scope, joined, merged);
        } else {
            insert_column(self, &left, own->unresolved ? left.count : position, merged);
        }
    }
    columns_add(self, &joined, &left);
    columns_add(self, &joined, &right);
    return joined;
}

static traced_from trace_join(tracer *self, const ingot_value *join)
{
    const char *type = ingot_get_text(join, "type", NULL);
    traced_from left = trace_from(self, ingot_get(join, "left"));
    if (ingot_equal(type, "semi")) {
        return left;
    }
    traced_from right = trace_from(self, ingot_get(join, "right"));
    if (!ingot_word_in(type, "inner left asof")) {
        obstruct(self, &left, NULLABLE);
    }
    if (!ingot_word_in(type, "inner right")) {
        obstruct(self, &right,
                 ingot_equal(type, "asof") ? "it is on the right of an ASOF join" : NULLABLE);
    }
    left.columns = join_columns(self, join, left.columns, right.columns);
    for (size_t i = 0; i < right.tables.count; i++) {
        INGOT_PUSH(self->scope, left.tables, right.tables.items[i]);
    }
    return left;
}

static traced_from trace_from(tracer *self, const ingot_value *source)
{
    traced_from from = {0};
    const char *name = ingot_get_text(source, "alias", ingot_get_text(source, "name", NULL));
    const bool is_join = ingot_is(source, "kind", "join");
    if (is_join) {
        from = trace_join(self, source);
    } else if (ingot_is(source, "kind", "table")) {
        from.columns = trace_table(self, source);
    } else if (ingot_is(source, "kind", "subquery")) {
        from.columns = trace_query(self, ingot_get(source, "query"));
    } else if (source != NULL) {
        from.columns = columns_unknown(self);
    }
    if (!is_join || name != NULL) {
        from = (traced_from){
            .columns = columns_expose(self, &from.columns, ingot_get_items(source, "columns"))};
        INGOT_PUSH(self->scope, from.tables, (traced_table){name, from.columns});
    }
    obstruct(self, &from, tracer_construct(self, source));
    return from;
}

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
