/* One recursive descent: first expressions, then queries and what follows FROM. */
#include "syntax/converter.h"

#include <errno.h>
#include <stdlib.h>

static ingot_value *convert_source(const postgres_converter *self, const ingot_value *node);
static ingot_value *convert_expression(const postgres_converter *self, const ingot_value *node);

/* Converts the entries of `body`, and adds them to the `inside` of `made`. It skips the entries
 * that `done` names, between spaces. */
static void convert_rest(const postgres_converter *self, const ingot_value *body, const char *done,
                         ingot_value *made);

/* Returns the texts of a list of String nodes, with NULL for a node of any other kind. */
static ingot_names strings_of(ingot_scope *scope, const ingot_value *body, const char *key)
{
    const ingot_values nodes = ingot_get_items(body, key);
    ingot_names texts = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        INGOT_PUSH(scope, texts, ingot_get_text(ingot_get(nodes.items[i], "String"), "sval", NULL));
    }
    return texts;
}

static const struct {
    const char *name;
    const char *type; /* with a place for the precision */
    const char *rest;
    int32_t family;
} types[] = {
    {"date", "date", "", INGOT_FAMILY_DATE},
    {"timestamp", "timestamp", " without time zone", INGOT_FAMILY_TIMESTAMP},
    {"timestamptz", "timestamp", " with time zone", INGOT_FAMILY_TIMESTAMP_TZ},
    {"int2", "smallint", "", INGOT_FAMILY_INTEGER},
    {"int4", "integer", "", INGOT_FAMILY_INTEGER},
    {"int8", "bigint", "", INGOT_FAMILY_INTEGER},
};

/* The modifiers by which INTERVAL '3' DAY names its unit. */
static const struct {
    int64_t modifier;
    const char *unit;
} interval_units[] = {{1 << 1, "month"}, {1 << 2, "year"},    {1 << 3, "day"},
                      {1 << 10, "hour"}, {1 << 11, "minute"}, {1 << 12, "second"}};

static const char *last_name(const postgres_converter *self, const ingot_value *body,
                             const char *key)
{
    const ingot_names parts = strings_of(self->scope, body, key);
    return parts.count > 0 ? parts.items[parts.count - 1] : NULL;
}

/* The name, if it can only stand for something in pg_catalog; otherwise NULL. */
static const char *built_in_name(const postgres_converter *self, const ingot_value *body,
                                 const char *key)
{
    const ingot_names parts = strings_of(self->scope, body, key);
    if (parts.count == 2 && ingot_equal(parts.items[0], "pg_catalog")) {
        return parts.items[1];
    }
    return parts.count == 1 && !ingot_word_in(parts.items[0], self->shadows) ? parts.items[0]
                                                                             : NULL;
}

static bool read_integer(const char *text, const char **end, int64_t *integer)
{
    char *past = NULL;
    errno = 0;
    *integer = strtoll(text, &past, 10);
    *end = past;
    return errno == 0 && past != text;
}

/* libpg_query leaves out an integer that is not positive, and gives a long one as a float. */
static bool integer_of(const postgres_converter *self, const ingot_value *constant,
                       int64_t *integer)
{
    const ingot_value *small = ingot_get(constant, "ival");
    const char *digits = ingot_get_text(ingot_get(constant, "fval"), "fval", NULL);
    const int64_t location = ingot_get_integer(constant, "location", -1);
    const char *end = NULL;
    if (ingot_get(small, "ival") != NULL) {
        *integer = ingot_get_integer(small, "ival", 0);
        return true;
    }
    if (small != NULL && location >= 0 && (size_t)location < strlen(self->query)) {
        return read_integer(self->query + location, &end, integer) && *integer <= 0 &&
               strchr("_xXoObB", *end == '\0' ? ' ' : *end) == NULL;
    }
    return digits != NULL && read_integer(digits, &end, integer) && *end == '\0';
}

static const char *text_of(const ingot_value *node)
{
    return ingot_get_text(ingot_get(ingot_get(node, "A_Const"), "sval"), "sval", NULL);
}

static ingot_value *new_constant(ingot_scope *scope, const char *kind, const ingot_value *value)
{
    ingot_value *made = ingot_new_node(scope, kind);
    ingot_put(scope, made, "value", value);
    return made;
}

/* -1 if the type has none, and -2 if they are not one integer. */
static int64_t modifier_of(const postgres_converter *self, const ingot_value *type)
{
    const ingot_values modifiers = ingot_get_items(type, "typmods");
    int64_t modifier = -1;
    const bool plain =
        modifiers.count == 0 ||
        (modifiers.count == 1 &&
         integer_of(self, ingot_get(modifiers.items[0], "A_Const"), &modifier) && modifier >= 0);
    return plain ? modifier : -2;
}

static const char *interval_text(ingot_scope *scope, const char *text, int64_t modifier)
{
    for (size_t i = 0; i < INGOT_COUNT(interval_units); i++) {
        if (interval_units[i].modifier == modifier && strchr(text, ' ') == NULL) {
            return ingot_format(scope, "%s %s", text, interval_units[i].unit);
        }
    }
    return modifier == -1 ? text : NULL;
}

static ingot_value *new_cast(const postgres_converter *self, const ingot_value *operand,
                             const char *name, int64_t modifier)
{
    ingot_scope *scope = self->scope;
    ingot_value *made = ingot_new_node(scope, "cast");
    ingot_put(scope, made, "operand", convert_expression(self, operand));
    const char *precision = modifier >= 0 ? ingot_sql(scope, "(%D)", modifier) : "";
    for (size_t i = 0; modifier >= -1 && i < INGOT_COUNT(types); i++) {
        if (ingot_equal(types[i].name, name)) {
            ingot_put_text(scope, made, "type",
                           ingot_format(scope, "%s%s%s", types[i].type, precision, types[i].rest));
            ingot_put(scope, made, "family", ingot_new_integer(scope, types[i].family));
        }
    }
    return made;
}

static ingot_value *convert_cast(const postgres_converter *self, const ingot_value *cast)
{
    const ingot_value *type = ingot_get(cast, "typeName");
    const char *name =
        ingot_get(type, "arrayBounds") == NULL ? built_in_name(self, type, "names") : NULL;
    const char *text = text_of(ingot_get(cast, "arg"));
    const int64_t modifier = modifier_of(self, type);
    if (ingot_equal(name, "interval") && text != NULL) {
        return new_constant(
            self->scope, "interval",
            ingot_new_text(self->scope, interval_text(self->scope, text, modifier)));
    }
    return new_cast(self, ingot_get(cast, "arg"), name, modifier);
}

static const ingot_value *find_window(const postgres_converter *self, const char *name,
                                      size_t *limit)
{
    while (name != NULL && *limit > 0) {
        const ingot_value *defined = ingot_get(self->windows.items[--*limit], "WindowDef");
        if (ingot_is(defined, "name", name)) {
            return defined;
        }
    }
    return NULL;
}

/* A window takes its partition from the one that it names, which is defined earlier. */
static ingot_value *convert_window(const postgres_converter *self, const ingot_value *call)
{
    const ingot_value *over = ingot_get(call, "over");
    const char *named = ingot_get_text(over, "name", ingot_get_text(over, "refname", NULL));
    size_t limit = self->windows.count;
    while (over != NULL && named != NULL) {
        over = find_window(self, named, &limit);
        named = ingot_get_text(over, "refname", NULL);
    }
    /* A window in a key is not valid, and must not lead back here. */
    const postgres_converter keys_converter = {self->scope, self->query, self->shadows};
    const ingot_values keys = ingot_get_items(over, "partitionClause");
    ingot_value *made = ingot_new_node(self->scope, "window");
    for (size_t i = 0; i < keys.count; i++) {
        ingot_add_item(self->scope, made, "partition",
                       convert_expression(&keys_converter, keys.items[i]));
    }
    convert_rest(self, call, "over", made);
    convert_rest(self, ingot_get(call, "over"), "partitionClause", made);
    return made;
}

static ingot_value *new_call(const postgres_converter *self, const ingot_value *body,
                             const char *key, ingot_values arguments)
{
    ingot_scope *scope = self->scope;
    const char *name = built_in_name(self, body, key);
    ingot_value *made = ingot_new_node(scope, "call");
    ingot_put_text(scope, made, "name", last_name(self, body, key));
    ingot_put_flag(scope, made, "built_in",
                   ingot_word_in(name, "date_trunc timezone min max + -") &&
                       strpbrk(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == NULL);
    for (size_t i = 0; i < arguments.count; i++) {
        ingot_add_item(scope, made, "arguments", convert_expression(self, arguments.items[i]));
    }
    return made;
}

static ingot_value *convert_call(const postgres_converter *self, const ingot_value *call)
{
    const ingot_values arguments = ingot_get_items(call, "args");
    if (ingot_get(call, "over") != NULL) {
        return convert_window(self, call);
    }
    ingot_value *made =
        arguments.count == 1 && ingot_equal(built_in_name(self, call, "funcname"), "date")
            ? new_cast(self, arguments.items[0], "date", -1)
            : new_call(self, call, "funcname", arguments);
    convert_rest(self, call, "args", made);
    return made;
}

static ingot_value *convert_operator(const postgres_converter *self, const ingot_value *body)
{
    ingot_value *sides[] = {(ingot_value *)ingot_get(body, "lexpr"),
                            (ingot_value *)ingot_get(body, "rexpr")};
    return new_call(self, body, "name", (ingot_values){sides, 2, 0});
}

/* NULL unless it is a name, which a table's may qualify. */
static ingot_value *convert_reference(const postgres_converter *self, const ingot_value *reference)
{
    const ingot_names parts = strings_of(self->scope, reference, "fields");
    if (parts.count == 0 || parts.count > 2) {
        return NULL;
    }
    const char *name = parts.items[parts.count - 1];
    ingot_value *made = ingot_new_node(self->scope, name == NULL ? "star" : "column");
    ingot_put_text(self->scope, made, "name", name);
    ingot_put_text(self->scope, made, "table", parts.count == 2 ? parts.items[0] : NULL);
    return made;
}

static ingot_value *convert_expression(const postgres_converter *self, const ingot_value *node)
{
    ingot_scope *scope = self->scope;
    const ingot_value *operation = ingot_get(node, "A_Expr");
    ingot_value *made = NULL;
    int64_t integer = 0;
    if (ingot_get(node, "ColumnRef") != NULL) {
        made = convert_reference(self, ingot_get(node, "ColumnRef"));
    } else if (text_of(node) != NULL) {
        made = new_constant(scope, "text", ingot_new_text(scope, text_of(node)));
    } else if (integer_of(self, ingot_get(node, "A_Const"), &integer)) {
        made = new_constant(scope, "integer", ingot_new_integer(scope, integer));
    } else if (ingot_get(node, "TypeCast") != NULL) {
        made = convert_cast(self, ingot_get(node, "TypeCast"));
    } else if (ingot_get(node, "FuncCall") != NULL) {
        made = convert_call(self, ingot_get(node, "FuncCall"));
    } else if (ingot_is(operation, "kind", "AEXPR_OP") && ingot_get(operation, "lexpr") != NULL) {
        made = convert_operator(self, operation);
    }
    if (made == NULL) {
        made = ingot_new_node(scope, "other");
        convert_rest(self, node, "", made);
    }
    return made;
}

/* The name that an item without an alias gets, in the plain cases; otherwise NULL. */
static const char *implied_name(const postgres_converter *self, const ingot_value *node)
{
    while (ingot_get(node, "TypeCast") != NULL) {
        node = ingot_get(ingot_get(node, "TypeCast"), "arg");
    }
    const ingot_value *call = ingot_get(node, "FuncCall");
    return call != NULL ? last_name(self, call, "funcname")
                        : last_name(self, ingot_get(node, "ColumnRef"), "fields");
}

static bool ends_in_star(const ingot_value *body, const char *key)
{
    const ingot_values parts = ingot_get_items(body, key);
    return parts.count > 0 && ingot_get(parts.items[parts.count - 1], "A_Star") != NULL;
}

static ingot_value *convert_item(const postgres_converter *self, const ingot_value *node)
{
    const ingot_value *target = ingot_get(node, "ResTarget");
    const ingot_value *value = ingot_get(target, "val");
    ingot_value *made = convert_expression(self, value);
    const bool expands = ends_in_star(ingot_get(value, "ColumnRef"), "fields") ||
                         ends_in_star(ingot_get(value, "A_Indirection"), "indirection");
    if (!expands) {
        ingot_put_text(self->scope, made, "as",
                       ingot_get_text(target, "name", implied_name(self, value)));
    } else if (!ingot_is(made, "kind", "star")) {
        ingot_put_text(self->scope, made, "kind", "many");
    }
    return made;
}

#define PLAIN_CLAUSES                                                                              \
    "targetList fromClause whereClause groupClause groupDistinct havingClause windowClause "       \
    "sortClause distinctClause withClause valuesLists limitOption op all larg rarg"

static void put_strings(ingot_scope *scope, ingot_value *made, const char *name,
                        const ingot_value *body, const char *key)
{
    const ingot_names texts = strings_of(scope, body, key);
    ingot_put(scope, made, name, texts.count > 0 ? ingot_new_names(scope, &texts) : NULL);
}

static void gather(const postgres_converter *self, const ingot_value *value, ingot_value *made)
{
    ingot_value *found = NULL;
    if (ingot_get(value, "SelectStmt") != NULL) {
        found = postgres_convert_query(self, ingot_get(value, "SelectStmt"));
    } else if (ingot_get(value, "RangeVar") != NULL) {
        found = convert_source(self, value);
    } else if (ingot_get(value, "FuncCall") != NULL || ingot_get(value, "ColumnRef") != NULL) {
        found = convert_expression(self, value);
    } else if (ingot_get(value, "over") != NULL) {
        /* A later grammar has aggregates that are no FuncCall. */
        found = ingot_new_node(self->scope, "window");
        convert_rest(self, value, "", found);
    }
    if (found != NULL) {
        ingot_add_item(self->scope, made, "inside", found);
    } else {
        convert_rest(self, value, "", made);
    }
}

static void convert_rest(const postgres_converter *self, const ingot_value *body, const char *done,
                         ingot_value *made)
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
    ingot_put(scope, made, "left", convert_source(self, ingot_get(join, "larg")));
    ingot_put(scope, made, "right", convert_source(self, ingot_get(join, "rarg")));
    ingot_put_flag(scope, made, "natural", ingot_get_boolean(join, "isNatural", false));
    put_strings(scope, made, "using", join, "usingClause");
    convert_rest(self, join, "larg rarg", made);
    return made;
}

static ingot_value *convert_source(const postgres_converter *self, const ingot_value *node)
{
    ingot_scope *scope = self->scope;
    const ingot_value *body = node != NULL && node->items.count == 1 ? node->items.items[0] : NULL;
    const ingot_value *select = ingot_get(ingot_get(body, "subquery"), "SelectStmt");
    ingot_value *made = NULL;
    if (ingot_get(node, "RangeTableSample") != NULL) {
        made = convert_source(self, ingot_get(body, "relation"));
        ingot_put_text(scope, made, "construct", "a sample");
        convert_rest(self, body, "relation", made);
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
        convert_rest(self, body, "", made);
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
        ingot_value *next = convert_source(self, sources.items[i]);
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
            convert_rest(self, body, "", table);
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
        ingot_add_item(scope, made, "items", convert_item(self, items.items[i]));
    }
    if (ingot_get(select, "valuesLists") != NULL) {
        ingot_add_item(scope, made, "items", ingot_new_node(scope, "many"));
    }
    ingot_put(scope, made, "from", convert_from(self, ingot_get_items(select, "fromClause")));
    /* A plain DISTINCT is a list of one empty node. */
    const ingot_values keys = ingot_get_items(select, "distinctClause");
    for (size_t i = 0; i < keys.count && keys.items[i]->items.count > 0; i++) {
        ingot_add_item(scope, made, "distinct_on", convert_expression(self, keys.items[i]));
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
    convert_rest(&own, select, "withClause larg rarg targetList fromClause distinctClause", made);
    return made;
}
