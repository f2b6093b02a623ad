/* Queries, and what follows FROM. */
#include "syntax/converter.h"

#define PLAIN_CLAUSES                                                                              \
    "type modifiers cte_map select_list from_table where_clause group_expressions group_sets "     \
    "aggregate_handling having qualify setop_type setop_all left right"
/* These functions read a table that a text names. */
#define READERS_BY_NAME "query query_table histogram histogram_values json_execute_serialized_sql"

static ingot_value *convert_source(const duckdb_converter *self, const ingot_value *node);

static void gather(const duckdb_converter *self, const ingot_value *value, ingot_value *made)
{
    if (ingot_get(value, "class") != NULL) {
        ingot_add_item(self->scope, made, "inside", duckdb_convert_expression(self, value));
    } else if (ingot_get(value, "cte_map") != NULL) {
        ingot_add_item(self->scope, made, "inside", duckdb_convert_query(self, value));
    } else if (ingot_is(value, "type", "BASE_TABLE") || ingot_is(value, "type", "TABLE_FUNCTION")) {
        ingot_add_item(self->scope, made, "inside", convert_source(self, value));
    } else {
        duckdb_convert_rest(self, value, "", made);
    }
}

void duckdb_convert_rest(const duckdb_converter *self, const ingot_value *node, const char *done,
                         ingot_value *made)
{
    for (size_t i = 0; node != NULL && i < node->items.count; i++) {
        if (!ingot_word_in(node->items.items[i]->key, done)) {
            gather(self, node->items.items[i], made);
        }
    }
}

/* NULL for a join that the tree has no type for. */
static const char *join_type(const ingot_value *join)
{
    const char *type = ingot_get_text(join, "join_type", NULL);
    const char *match = ingot_get_text(join, "ref_type", NULL);
    if (!ingot_word_in(match, "regular natural cross asof")) {
        return NULL;
    }
    if (ingot_word_in(type, "semi anti")) {
        return "semi";
    }
    if (ingot_word_in(match, "asof")) {
        return ingot_word_in(type, "inner left") ? "asof" : NULL;
    }
    return ingot_word_in(type, "inner")        ? "inner"
           : ingot_word_in(type, "left")       ? "left"
           : ingot_word_in(type, "right")      ? "right"
           : ingot_word_in(type, "full outer") ? "full"
                                               : NULL;
}

static ingot_value *convert_join(const duckdb_converter *self, const ingot_value *join)
{
    ingot_scope *scope = self->scope;
    ingot_value *made = ingot_new_node(scope, "join");
    ingot_put_text(scope, made, "type", join_type(join));
    ingot_put(scope, made, "left", convert_source(self, ingot_get(join, "left")));
    ingot_put(scope, made, "right", convert_source(self, ingot_get(join, "right")));
    ingot_put(scope, made, "using", ingot_get(join, "using_columns"));
    ingot_put_flag(scope, made, "natural", ingot_is(join, "ref_type", "NATURAL"));
    duckdb_convert_rest(self, join, "left right", made);
    return made;
}

static const char *source_construct(const ingot_value *node)
{
    if (ingot_get(node, "sample") != NULL) {
        return "a sample";
    }
    if (ingot_is(node, "type", "JOIN") && join_type(node) == NULL) {
        return ingot_is(node, "ref_type", "POSITIONAL") ? "a POSITIONAL join"
                                                        : "a join that is not understood";
    }
    return ingot_is(node, "type", "PIVOT")        ? "PIVOT or UNPIVOT"
           : ingot_get(node, "at_clause") != NULL ? "AT"
                                                  : NULL;
}

static void note_reader(ingot_scope *scope, const ingot_value *node, ingot_value *made)
{
    const char *name = duckdb_written(ingot_get(node, "function"), "function_name");
    if (ingot_word_in(name, READERS_BY_NAME)) {
        ingot_value *call = ingot_new_node(scope, "call");
        ingot_put_text(scope, call, "name", name);
        ingot_put_flag(scope, call, "opaque", true);
        ingot_add_item(scope, made, "inside", call);
    }
}

/* NULL where there is no FROM. */
static ingot_value *convert_source(const duckdb_converter *self, const ingot_value *node)
{
    ingot_scope *scope = self->scope;
    ingot_value *made = NULL;
    if (node == NULL || ingot_is(node, "type", "EMPTY")) {
        return NULL;
    }
    if (ingot_is(node, "type", "BASE_TABLE")) {
        made = ingot_new_node(scope, "table");
        ingot_put_text(scope, made, "name", duckdb_written(node, "table_name"));
        ingot_put_flag(scope, made, "qualified",
                       duckdb_written(node, "schema_name") != NULL ||
                           duckdb_written(node, "catalog_name") != NULL);
    } else if (ingot_is(node, "type", "JOIN") && join_type(node) != NULL) {
        made = convert_join(self, node);
    } else if (ingot_is(node, "type", "SUBQUERY")) {
        made = ingot_new_node(scope, "subquery");
        ingot_put(scope, made, "query",
                  duckdb_convert_query(self, ingot_get(ingot_get(node, "subquery"), "node")));
    } else {
        made = ingot_new_node(scope, "other");
        duckdb_convert_rest(self, node, "", made);
        note_reader(scope, node, made);
    }
    ingot_put_text(scope, made, "alias", duckdb_written(node, "alias"));
    ingot_put(scope, made, "columns", ingot_get(node, "column_name_alias"));
    ingot_put_text(scope, made, "construct", source_construct(node));
    return made;
}

/* The query of a recursive one is not understood, so nothing depends on what is in its sight. */
static void convert_with(const duckdb_converter *self, const ingot_value *node, ingot_value *made)
{
    ingot_scope *scope = self->scope;
    const ingot_values tables = ingot_get_items(ingot_get(node, "cte_map"), "map");
    for (size_t i = 0; i < tables.count; i++) {
        const ingot_value *body = ingot_get(tables.items[i], "value");
        ingot_value *table = ingot_new_node(scope, "cte");
        ingot_put_text(scope, table, "name", duckdb_written(tables.items[i], "key"));
        ingot_put(scope, table, "columns", ingot_get(body, "aliases"));
        ingot_put(scope, table, "query",
                  duckdb_convert_query(self, ingot_get(ingot_get(body, "query"), "node")));
        ingot_add_item(scope, made, "with", table);
    }
}

static const char *query_construct(const ingot_value *node)
{
    const ingot_values modifiers = ingot_get_items(node, "modifiers");
    for (size_t i = 0; i < modifiers.count; i++) {
        if (!ingot_word_in(ingot_get_text(modifiers.items[i], "type", NULL),
                           "ORDER_MODIFIER DISTINCT_MODIFIER")) {
            return "LIMIT or OFFSET";
        }
    }
    if (ingot_get_items(node, "group_sets").count > 1) {
        return "ROLLUP, CUBE or GROUPING SETS";
    }
    if (ingot_get(node, "sample") != NULL) {
        return "a sample";
    }
    if (ingot_is(node, "type", "RECURSIVE_CTE_NODE")) {
        return "a recursive CTE";
    }
    if (ingot_is(node, "setop_type", "UNION_BY_NAME")) {
        return "UNION BY NAME";
    }
    for (size_t i = 0; node != NULL && i < node->items.count; i++) {
        if (!ingot_word_in(node->items.items[i]->key, PLAIN_CLAUSES)) {
            return "a clause that is not understood";
        }
    }
    const bool unites_all =
        ingot_is(node, "setop_type", "UNION") && ingot_get_boolean(node, "setop_all", false);
    return unites_all || ingot_is(node, "type", "SELECT_NODE") ? NULL
                                                               : "UNION, INTERSECT or EXCEPT";
}

static void convert_select(const duckdb_converter *self, const ingot_value *node, ingot_value *made)
{
    const ingot_values items = ingot_get_items(node, "select_list");
    for (size_t i = 0; i < items.count; i++) {
        ingot_add_item(self->scope, made, "items", duckdb_convert_item(self, items.items[i]));
    }
    ingot_put(self->scope, made, "from", convert_source(self, ingot_get(node, "from_table")));
    const ingot_values modifiers = ingot_get_items(node, "modifiers");
    for (size_t i = 0; i < modifiers.count; i++) {
        const ingot_values keys = ingot_get_items(modifiers.items[i], "distinct_on_targets");
        for (size_t j = 0; j < keys.count; j++) {
            ingot_add_item(self->scope, made, "distinct_on",
                           duckdb_convert_expression(self, keys.items[j]));
        }
        duckdb_convert_rest(self, modifiers.items[i], "distinct_on_targets", made);
    }
    duckdb_convert_rest(self, node, "cte_map select_list from_table modifiers", made);
}

ingot_value *duckdb_convert_query(const duckdb_converter *self, const ingot_value *node)
{
    ingot_scope *scope = self->scope;
    const bool is_select = ingot_is(node, "type", "SELECT_NODE");
    const bool is_union =
        ingot_word_in(ingot_get_text(node, "setop_type", NULL), "union except intersect") &&
        ingot_get(node, "left") != NULL;
    ingot_value *made = ingot_new_node(scope, is_select ? "select" : is_union ? "union" : "other");
    convert_with(self, node, made);
    if (is_select) {
        convert_select(self, node, made);
    } else if (is_union) {
        ingot_add_item(scope, made, "branches",
                       duckdb_convert_query(self, ingot_get(node, "left")));
        ingot_add_item(scope, made, "branches",
                       duckdb_convert_query(self, ingot_get(node, "right")));
        duckdb_convert_rest(self, node, "cte_map left right", made);
    } else {
        duckdb_convert_rest(self, node, "cte_map", made);
    }
    ingot_put_text(scope, made, "construct", query_construct(node));
    return made;
}
