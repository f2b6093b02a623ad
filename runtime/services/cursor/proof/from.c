/* The columns of what follows FROM. */
#include "services/cursor/proof/tracer.h"

#define NULLABLE "it is on the nullable side of a join"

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

traced_from trace_from(tracer *self, const ingot_value *source)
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
