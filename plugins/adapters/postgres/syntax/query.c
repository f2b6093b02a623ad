/* Queries, and what follows FROM. */
#include "syntax/converter.h"

#define PLAIN_CLAUSES                                                                              \
    "targetList fromClause whereClause groupClause groupDistinct havingClause windowClause "       \
    "sortClause distinctClause withClause valuesLists limitOption op all larg rarg"

ingot_names postgres_strings(ingot_scope *scope, const ingot_value *body, const char *key)
{
    const ingot_values nodes = ingot_get_items(body, key);
    ingot_names texts = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        INGOT_PUSH(scope, texts, ingot_get_text(ingot_get(nodes.items[i], "String"), "sval", NULL));
    }
    return texts;
}

static void put_strings(ingot_scope *scope, ingot_value *made, const char *name,
                        const ingot_value *body, const char *key)
{
    const ingot_names texts = postgres_strings(scope, body, key);
    ingot_put(scope, made, name, texts.count > 0 ? ingot_new_names(scope, &texts) : NULL);
}

static void gather(const postgres_converter *self, const ingot_value *value, ingot_value *made)
{
    ingot_value *found = NULL;
    if (ingot_get(value, "SelectStmt") != NULL) {
        found = postgres_convert_query(self, ingot_get(value, "SelectStmt"));
    } else if (ingot_get(value, "RangeVar") != NULL) {
        found = postgres_convert_source(self, value);
    } else if (ingot_get(value, "FuncCall") != NULL || ingot_get(value, "ColumnRef") != NULL) {
        found = postgres_convert_expression(self, value);
    } else if (ingot_get(value, "over") != NULL) {
        /* A later grammar has aggregates that are no FuncCall. */
        found = ingot_new_node(self->scope, "window");
        postgres_convert_rest(self, value, "", found);
    }
    if (found != NULL) {
        ingot_add_item(self->scope, made, "inside", found);
    } else {
        postgres_convert_rest(self, value, "", made);
    }
}

void postgres_convert_rest(const postgres_converter *self, const ingot_value *body,
                           const char *done, ingot_value *made)
{
    for (size_t i = 0; body != NULL && i < body->items.count; i++) {
        if (!ingot_word_in(body->items.items[i]->key, done)) {
            gather(self, body->items.items[i], made);
        }
    }
}

static ingot_value *convert_join(const postgres_converter *self, const ingot_value *join)
{
    ingot_scope *scope = self->scope;
    ingot_value *made = ingot_new_node(scope, "join");
    ingot_put_text(scope, made, "type",
                   ingot_is(join, "jointype", "JOIN_INNER")   ? "inner"
                   : ingot_is(join, "jointype", "JOIN_LEFT")  ? "left"
                   : ingot_is(join, "jointype", "JOIN_RIGHT") ? "right"
                                                              : "full");
    ingot_put(scope, made, "left", postgres_convert_source(self, ingot_get(join, "larg")));
    ingot_put(scope, made, "right", postgres_convert_source(self, ingot_get(join, "rarg")));
    ingot_put_flag(scope, made, "natural", ingot_get_boolean(join, "isNatural", false));
    put_strings(scope, made, "using", join, "usingClause");
    postgres_convert_rest(self, join, "larg rarg", made);
    return made;
}

ingot_value *postgres_convert_source(const postgres_converter *self, const ingot_value *node)
{
    ingot_scope *scope = self->scope;
    const ingot_value *body = node != NULL && node->items.count == 1 ? node->items.items[0] : NULL;
    const ingot_value *select = ingot_get(ingot_get(body, "subquery"), "SelectStmt");
    ingot_value *made = NULL;
    if (ingot_get(node, "RangeTableSample") != NULL) {
        made = postgres_convert_source(self, ingot_get(body, "relation"));
        ingot_put_text(scope, made, "construct", "a sample");
        postgres_convert_rest(self, body, "relation", made);
        return made;
    }
    if (ingot_get(node, "RangeVar") != NULL) {
        made = ingot_new_node(scope, "table");
        ingot_put_text(scope, made, "name", ingot_get_text(body, "relname", NULL));
        ingot_put_flag(scope, made, "qualified", ingot_get(body, "schemaname") != NULL);
        ingot_put_text(scope, made, "construct", ingot_get(body, "inh") == NULL ? "ONLY" : NULL);
    } else if (ingot_get(node, "JoinExpr") != NULL) {
        made = convert_join(self, body);
    } else if (select != NULL) {
        made = ingot_new_node(scope, "subquery");
        ingot_put(scope, made, "query", postgres_convert_query(self, select));
    } else {
        made = ingot_new_node(scope, "other");
        postgres_convert_rest(self, body, "", made);
    }
    const ingot_value *alias = ingot_get(body, "alias");
    ingot_put_text(scope, made, "alias", ingot_get_text(alias, "aliasname", NULL));
    put_strings(scope, made, "columns", alias, "colnames");
    return made;
}

/* A comma is a cross join. */
static ingot_value *convert_from(const postgres_converter *self, ingot_values sources)
{
    ingot_value *made = NULL;
    for (size_t i = 0; i < sources.count; i++) {
        ingot_value *next = postgres_convert_source(self, sources.items[i]);
        if (made != NULL) {
            ingot_value *join = ingot_new_node(self->scope, "join");
            ingot_put_text(self->scope, join, "type", "inner");
            ingot_put(self->scope, join, "left", made);
            ingot_put(self->scope, join, "right", next);
            next = join;
        }
        made = next;
    }
    return made;
}

static void convert_with(const postgres_converter *self, const ingot_value *with, ingot_value *made)
{
    ingot_scope *scope = self->scope;
    const ingot_values tables = ingot_get_items(with, "ctes");
    for (size_t i = 0; i < tables.count; i++) {
        const ingot_value *body = ingot_get(tables.items[i], "CommonTableExpr");
        const ingot_value *select = ingot_get(ingot_get(body, "ctequery"), "SelectStmt");
        ingot_value *table = ingot_new_node(scope, "cte");
        ingot_put_text(scope, table, "name", ingot_get_text(body, "ctename", NULL));
        ingot_put_flag(scope, table, "recursive", ingot_get_boolean(with, "recursive", false));
        put_strings(scope, table, "columns", body, "aliascolnames");
        /* SEARCH and CYCLE add columns. */
        if (select != NULL && ingot_get(body, "search_clause") == NULL &&
            ingot_get(body, "cycle_clause") == NULL) {
            ingot_put(scope, table, "query", postgres_convert_query(self, select));
        } else {
            postgres_convert_rest(self, body, "", table);
        }
        ingot_add_item(scope, made, "with", table);
    }
}

static const char *find_construct(const ingot_value *select)
{
    const ingot_values groups = ingot_get_items(select, "groupClause");
    for (size_t i = 0; i < groups.count; i++) {
        if (ingot_get(groups.items[i], "GroupingSet") != NULL) {
            return "ROLLUP, CUBE or GROUPING SETS";
        }
    }
    if (ingot_get(select, "limitCount") != NULL || ingot_get(select, "limitOffset") != NULL) {
        return "LIMIT or OFFSET";
    }
    for (size_t i = 0; i < select->items.count; i++) {
        if (!ingot_word_in(select->items.items[i]->key, PLAIN_CLAUSES)) {
            return "a clause that is not understood";
        }
    }
    const bool unites_all =
        ingot_is(select, "op", "SETOP_UNION") && ingot_get(select, "all") != NULL;
    return unites_all || ingot_is(select, "op", "SETOP_NONE") ? NULL : "UNION, INTERSECT or EXCEPT";
}

static void convert_select(const postgres_converter *self, const ingot_value *select,
                           ingot_value *made)
{
    ingot_scope *scope = self->scope;
    const ingot_values items = ingot_get_items(select, "targetList");
    for (size_t i = 0; i < items.count; i++) {
        ingot_add_item(scope, made, "items", postgres_convert_item(self, items.items[i]));
    }
    if (ingot_get(select, "valuesLists") != NULL) {
        ingot_add_item(scope, made, "items", ingot_new_node(scope, "many"));
    }
    ingot_put(scope, made, "from", convert_from(self, ingot_get_items(select, "fromClause")));
    /* A plain DISTINCT is a list of one empty node. */
    const ingot_values keys = ingot_get_items(select, "distinctClause");
    for (size_t i = 0; i < keys.count && keys.items[i]->items.count > 0; i++) {
        ingot_add_item(scope, made, "distinct_on",
                       postgres_convert_expression(self, keys.items[i]));
    }
}

ingot_value *postgres_convert_query(const postgres_converter *self, const ingot_value *select)
{
    ingot_scope *scope = self->scope;
    postgres_converter own = *self;
    own.windows = ingot_get_items(select, "windowClause");
    const ingot_value *left = ingot_get(select, "larg");
    const ingot_value *right = ingot_get(select, "rarg");
    const bool is_union = left != NULL && right != NULL;
    ingot_value *made = ingot_new_node(scope, is_union ? "union" : "select");
    convert_with(self, ingot_get(select, "withClause"), made);
    if (is_union) {
        ingot_add_item(scope, made, "branches", postgres_convert_query(self, left));
        ingot_add_item(scope, made, "branches", postgres_convert_query(self, right));
    } else {
        convert_select(&own, select, made);
    }
    ingot_put_text(scope, made, "construct", find_construct(select));
    postgres_convert_rest(&own, select, "withClause larg rarg targetList fromClause distinctClause",
                          made);
    return made;
}
