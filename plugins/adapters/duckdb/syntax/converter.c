/* Expressions, and the items of a select list. */
#include "session/names.h"
#include "syntax/converter.h"

#define INTEGER_TYPES "TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT"
/* INTERVAL 3 DAY is parsed as a call of one of these. */
#define INTERVAL_MAKERS                                                                            \
    "to_seconds to_minutes to_hours to_days to_weeks to_months to_quarters to_years"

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
    ingot_put(scope, made, "operand", duckdb_convert_expression(self, ingot_get(node, "child")));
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
                       duckdb_convert_expression(self, parts.items[i]));
    }
    duckdb_convert_rest(self, node, listed, made);
    return made;
}

ingot_value *duckdb_convert_expression(const duckdb_converter *self, const ingot_value *node)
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
    duckdb_convert_rest(self, node, "", made);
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
    ingot_value *made = duckdb_convert_expression(self, node);
    if (may_expand(self, node)) {
        ingot_value *many = ingot_new_node(self->scope, "many");
        ingot_add_item(self->scope, many, "inside", made);
        made = many;
    }
    ingot_put_text(self->scope, made, "as", name);
    return made;
}

ingot_value *duckdb_convert_item(const duckdb_converter *self, const ingot_value *node)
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
