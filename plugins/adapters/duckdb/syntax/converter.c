#include "syntax/converter.h"

#include "session/names.h"

#define PLAIN_CLAUSES                                                                              \
    "type modifiers cte_map select_list from_table where_clause group_expressions group_sets "     \
    "aggregate_handling having qualify setop_type setop_all left right"
/* These functions read a table that a text names. */
#define READERS_BY_NAME "query query_table histogram histogram_values json_execute_serialized_sql"
#define INTEGER_TYPES "TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT"
/* INTERVAL 3 DAY is parsed as a call of one of these. */
#define INTERVAL_MAKERS                                                                            \
    "to_seconds to_minutes to_hours to_days to_weeks to_months to_quarters to_years"

static ingot_value *convert_source(const duckdb_converter *self, const ingot_value *node);

/* Converts the entries of `node`, and adds them to the `inside` of `made`. It skips the keys in
 * `done`, which spaces separate. */
static void convert_rest(const duckdb_converter *self, const ingot_value *node, const char *done,
                         ingot_value *made);
static ingot_value *convert_expression(const duckdb_converter *self, const ingot_value *node);

/* Expressions, and the items of a select list */

duckdb_macro *duckdb_find_macro(const duckdb_converter *self, const char *name)
{
    return ingot_map_get(self->scope, self->macros, duckdb_fold(self->scope, name));
}

/* The name of the function that a node calls, if that is certainly built in; otherwise NULL. */
static const char *built_in_name(const duckdb_converter *self, const ingot_value *node)
{
    const char *name = duckdb_written(node, "function_name");
    const char *schema = duckdb_written(node, "schema");
    if (name == NULL || !ingot_is(node, "class", "FUNCTION") ||
        duckdb_find_macro(self, name) != NULL || duckdb_written(node, "catalog") != NULL ||
        (schema != NULL && !ingot_word_in(schema, "main")) ||
        ingot_get_boolean(node, "export_state", false)) {
        return NULL;
    }
    return duckdb_fold(self->scope, name);
}

static const char *cast_type(const ingot_value *node)
{
    return ingot_get_boolean(node, "try_cast", true)
               ? NULL
               : ingot_get_text(ingot_get(node, "cast_type"), "id", NULL);
}

/* The value of a constant of one of these types, or NULL. */
static const ingot_value *constant_of(const ingot_value *node, const char *types)
{
    const ingot_value *held = ingot_is(node, "class", "CONSTANT") ? ingot_get(node, "value") : NULL;
    return ingot_word_in(ingot_get_text(ingot_get(held, "type"), "id", NULL), types)
               ? ingot_get(held, "value")
               : NULL;
}

/* The text of an interval such as INTERVAL 3 DAY, or NULL. The parser wraps its number in casts and
 * in trunc(), which leave a whole number as it is; the text of any other is not read as one. */
static const char *made_interval(const duckdb_converter *self, const ingot_value *node)
{
    const char *maker = built_in_name(self, node);
    if (!ingot_word_in(maker, INTERVAL_MAKERS)) {
        return NULL;
    }
    do {
        const ingot_values arguments = ingot_get_items(node, "children");
        node = arguments.count == 1 ? arguments.items[0] : ingot_get(node, "child");
    } while (ingot_word_in(cast_type(node), "DOUBLE INTEGER BIGINT") ||
             ingot_equal(built_in_name(self, node), "trunc"));
    const ingot_value *count = constant_of(node, "INTEGER VARCHAR");
    return count == NULL || count->text == NULL
               ? NULL
               : ingot_format(self->scope, "%s %s", count->text, maker + strlen("to_"));
}

/* NULL unless it is a constant that the tree has a kind for. */
static ingot_value *convert_constant(const duckdb_converter *self, const ingot_value *node)
{
    const char *kind = "interval";
    const ingot_value *value = NULL;
    const char *interval = made_interval(self, node);
    if (interval != NULL) {
        value = ingot_new_text(self->scope, interval);
    } else if (ingot_equal(cast_type(node), "INTERVAL")) {
        value = constant_of(ingot_get(node, "child"), "VARCHAR");
    } else {
        value = constant_of(node, "INTEGER BIGINT VARCHAR");
        kind = value != NULL && value->type == INGOT_TEXT ? "text" : "integer";
    }
    ingot_value *made = value == NULL ? NULL : ingot_new_node(self->scope, kind);
    if (made != NULL) {
        ingot_put(self->scope, made, "value", value);
    }
    return made;
}

static int32_t family_of(const char *type)
{
    if (ingot_word_in(type, "TIMESTAMP TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS")) {
        return INGOT_FAMILY_TIMESTAMP;
    }
    return ingot_word_in(type, INTEGER_TYPES)              ? INGOT_FAMILY_INTEGER
           : ingot_equal(type, "DATE")                     ? INGOT_FAMILY_DATE
           : ingot_equal(type, "TIMESTAMP WITH TIME ZONE") ? INGOT_FAMILY_TIMESTAMP_TZ
                                                           : INGOT_FAMILY_OTHER;
}

static ingot_value *convert_cast(const duckdb_converter *self, const ingot_value *node)
{
    ingot_scope *scope = self->scope;
    const int32_t family = family_of(cast_type(node));
    ingot_value *made = ingot_new_node(scope, "cast");
    ingot_put(scope, made, "operand", convert_expression(self, ingot_get(node, "child")));
    if (family != INGOT_FAMILY_OTHER) {
        ingot_put_text(scope, made, "type", cast_type(node));
        ingot_put(scope, made, "family", ingot_new_integer(scope, family));
    }
    return made;
}

static ingot_value *convert_call(const duckdb_converter *self, const ingot_value *node)
{
    ingot_scope *scope = self->scope;
    const bool is_window = ingot_is(node, "class", "WINDOW");
    const char *listed = is_window ? "partitions" : "children";
    const char *written = ingot_get_text(node, "function_name", "");
    const char *name = built_in_name(self, node);
    name = ingot_equal(name, "datetrunc") ? "date_trunc" : name;
    /* The built-in macro calls whatever has the operator's name. */
    name = ingot_equal(name, "date_add") && duckdb_find_macro(self, "+") == NULL ? "+" : name;
    const duckdb_macro *macro = duckdb_find_macro(self, written);

    ingot_value *made = ingot_new_node(scope, is_window ? "window" : "call");
    ingot_put_text(scope, made, "name", name != NULL ? name : written);
    ingot_put_flag(scope, made, "built_in", ingot_word_in(name, "date_trunc timezone min max + -"));
    ingot_put_flag(scope, made, "opaque", macro != NULL && macro->opaque);
    const ingot_values parts = ingot_get_items(node, listed);
    for (size_t i = 0; i < parts.count; i++) {
        ingot_add_item(scope, made, is_window ? "partition" : "arguments",
                       convert_expression(self, parts.items[i]));
    }
    convert_rest(self, node, listed, made);
    return made;
}

static ingot_value *convert_expression(const duckdb_converter *self, const ingot_value *node)
{
    ingot_scope *scope = self->scope;
    const ingot_names parts = ingot_get_names(scope, node, "column_names");
    ingot_value *made = convert_constant(self, node);
    if (made != NULL) {
        return made;
    }
    if (ingot_is(node, "class", "CAST")) {
        return convert_cast(self, node);
    }
    if (ingot_is(node, "class", "FUNCTION") || ingot_is(node, "class", "WINDOW")) {
        return convert_call(self, node);
    }
    if (ingot_is(node, "class", "COLUMN_REF") && (parts.count == 1 || parts.count == 2)) {
        made = ingot_new_node(scope, "column");
        ingot_put_text(scope, made, "name", parts.items[parts.count - 1]);
        ingot_put_text(scope, made, "table", parts.count == 2 ? parts.items[0] : NULL);
        return made;
    }
    made = ingot_new_node(scope, "other");
    convert_rest(self, node, "", made);
    return made;
}

/* Whether it may give a column for each of a table's, or for each field of a struct. */
static bool may_expand(const duckdb_converter *self, const ingot_value *value)
{
    const char *name = duckdb_written(value, "function_name");
    const duckdb_macro *macro = name == NULL ? NULL : duckdb_find_macro(self, name);
    if (ingot_is(value, "class", "STAR") || ingot_word_in(name, "unnest unlist") ||
        (macro != NULL && macro->opaque)) {
        return true;
    }
    for (size_t i = 0; value != NULL && i < value->items.count; i++) {
        const ingot_value *part = value->items.items[i];
        if (!ingot_equal(part->key, "subquery") && may_expand(self, part)) {
            return true;
        }
    }
    return false;
}

static bool is_plain_star(const ingot_value *node)
{
    return ingot_is(node, "class", "STAR") && !ingot_get_boolean(node, "columns", true) &&
           duckdb_written(node, "alias") == NULL && ingot_get(node, "expr") == NULL &&
           ingot_get_items(node, "rename_list").count == 0 &&
           ingot_get_items(node, "qualified_exclude_list").count == 0;
}

static ingot_value *convert_named(const duckdb_converter *self, const ingot_value *node,
                                  const char *name)
{
    ingot_value *made = convert_expression(self, node);
    if (may_expand(self, node)) {
        ingot_value *many = ingot_new_node(self->scope, "many");
        ingot_add_item(self->scope, many, "inside", made);
        made = many;
    }
    ingot_put_text(self->scope, made, "as", name);
    return made;
}

static ingot_value *convert_item(const duckdb_converter *self, const ingot_value *node)
{
    ingot_scope *scope = self->scope;
    if (!is_plain_star(node)) {
        const ingot_names parts = ingot_get_names(scope, node, "column_names");
        const char *alias = duckdb_written(node, "alias");
        return convert_named(
            self, node, alias == NULL && parts.count > 0 ? parts.items[parts.count - 1] : alias);
    }
    ingot_value *made = ingot_new_node(scope, "star");
    ingot_put_text(scope, made, "table", duckdb_written(node, "relation_name"));
    ingot_put(scope, made, "exclude", ingot_get(node, "exclude_list"));
    const ingot_values replaced = ingot_get_items(node, "replace_list");
    for (size_t i = 0; i < replaced.count; i++) {
        ingot_add_item(scope, made, "replace",
                       convert_named(self, ingot_get(replaced.items[i], "value"),
                                     duckdb_written(replaced.items[i], "key")));
    }
    return made;
}

/* Queries, and what follows FROM */

static void gather(const duckdb_converter *self, const ingot_value *value, ingot_value *made)
{
    if (ingot_get(value, "class") != NULL) {
        ingot_add_item(self->scope, made, "inside", convert_expression(self, value));
    } else if (ingot_get(value, "cte_map") != NULL) {
        ingot_add_item(self->scope, made, "inside", duckdb_convert_query(self, value));
    } else if (ingot_is(value, "type", "BASE_TABLE") || ingot_is(value, "type", "TABLE_FUNCTION")) {
        ingot_add_item(self->scope, made, "inside", convert_source(self, value));
    } else {
        convert_rest(self, value, "", made);
    }
}

static void convert_rest(const duckdb_converter *self, const ingot_value *node, const char *done,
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
    convert_rest(self, join, "left right", made);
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
        convert_rest(self, node, "", made);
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
        ingot_add_item(self->scope, made, "items", convert_item(self, items.items[i]));
    }
    ingot_put(self->scope, made, "from", convert_source(self, ingot_get(node, "from_table")));
    const ingot_values modifiers = ingot_get_items(node, "modifiers");
    for (size_t i = 0; i < modifiers.count; i++) {
        const ingot_values keys = ingot_get_items(modifiers.items[i], "distinct_on_targets");
        for (size_t j = 0; j < keys.count; j++) {
            ingot_add_item(self->scope, made, "distinct_on",
                           convert_expression(self, keys.items[j]));
        }
        convert_rest(self, modifiers.items[i], "distinct_on_targets", made);
    }
    convert_rest(self, node, "cte_map select_list from_table modifiers", made);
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
        convert_rest(self, node, "cte_map left right", made);
    } else {
        convert_rest(self, node, "cte_map", made);
    }
    ingot_put_text(scope, made, "construct", query_construct(node));
    return made;
}
