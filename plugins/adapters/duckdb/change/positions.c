#include "change/positions.h"

#include <ingot/syntax.h>

#include "catalog/readers.h"
#include "session/names.h"

/* Columns are "unmoved" from the first up to the first that differs. This count means that none has
 * moved. */
#define ALL INT64_MAX

struct duckdb_moves {
    ingot_scope *scope;
    ingot_map *unmoved; /* the number of unmoved columns, by duckdb_fold of a name */
    int64_t least;      /* of those counts */
    ingot_names affected_macros;
};

/* The search of one query. */
typedef struct search {
    const duckdb_moves *moves;
    ingot_map *unmoved; /* of its common table expressions */
    bool found;
} search;

static int64_t lesser(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

static int64_t look_up(ingot_scope *scope, const ingot_map *unmoved, const char *name)
{
    const int64_t *count = ingot_map_get(scope, unmoved, duckdb_fold(scope, name));
    return count != NULL ? *count : ALL;
}

/* Relations of one name in several schemas share the least of their counts. */
static void lower(ingot_scope *scope, ingot_map *unmoved, const char *name, int64_t count)
{
    int64_t *kept = INGOT_NEW(scope, int64_t);
    *kept = lesser(count, look_up(scope, unmoved, name));
    ingot_map_put(scope, unmoved, duckdb_fold(scope, name), kept);
}

duckdb_moves *duckdb_new_moves(ingot_scope *scope)
{
    duckdb_moves *self = INGOT_NEW(scope, duckdb_moves);
    *self = (duckdb_moves){scope, ingot_new_map(scope), ALL};
    return self;
}

void duckdb_note_move(duckdb_moves *self, const char *name, const ingot_columns *before,
                      const ingot_columns *after)
{
    size_t same = 0;
    while (same < before->count && same < after->count &&
           duckdb_same_name(before->items[same]->name, after->items[same]->name)) {
        same++;
    }
    if (same < before->count || same < after->count) {
        lower(self->scope, self->unmoved, name, (int64_t)same);
        self->least = lesser(self->least, (int64_t)same);
    }
}

/* The parse */

/* Whether an expression has a star, and with `key`, one that has that part. */
static bool has_star(const ingot_value *node, const char *key)
{
    bool found = ingot_is(node, "class", "STAR") && (key == NULL || ingot_get(node, key) != NULL);
    for (size_t i = 0; node != NULL && i < node->items.count; i++) {
        found |= !ingot_equal(node->items.items[i]->key, "subquery") &&
                 has_star(node->items.items[i], key);
    }
    return found;
}

/* The greatest n of the #n in an expression. */
static int64_t last_reference(const ingot_value *node)
{
    int64_t last =
        ingot_is(node, "class", "POSITIONAL_REFERENCE") ? ingot_get_integer(node, "index", 0) : 0;
    for (size_t i = 0; i < node->items.count; i++) {
        const ingot_value *part = node->items.items[i];
        const bool is_inner =
            ingot_equal(part->key, "subquery") || ingot_equal(part->key, "cte_map");
        const int64_t inner = is_inner ? 0 : last_reference(part);
        last = inner > last ? inner : last;
    }
    return last;
}

static bool is_past(const ingot_value *expression, int64_t unmoved)
{
    return ingot_is(expression, "class", "CONSTANT") &&
           ingot_get_integer(ingot_get(expression, "value"), "value", 0) > unmoved;
}

/* Whether GROUP BY, ORDER BY or DISTINCT ON numbers a column that has moved. */
static bool numbers_past(const ingot_value *query, int64_t unmoved)
{
    const ingot_values groups = ingot_get_items(query, "group_expressions");
    const ingot_values modifiers = ingot_get_items(query, "modifiers");
    bool found = false;

    for (size_t i = 0; i < groups.count; i++) {
        found |= is_past(groups.items[i], unmoved);
    }
    for (size_t i = 0; i < modifiers.count; i++) {
        const ingot_values orders = ingot_get_items(modifiers.items[i], "orders");
        const ingot_values targets = ingot_get_items(modifiers.items[i], "distinct_on_targets");
        for (size_t j = 0; j < orders.count; j++) {
            found |= is_past(ingot_get(orders.items[j], "expression"), unmoved);
        }
        for (size_t j = 0; j < targets.count; j++) {
            found |= is_past(targets.items[j], unmoved);
        }
    }
    return found;
}

static int64_t unmoved_by_name(const search *self, const ingot_value *table)
{
    ingot_scope *scope = self->moves->scope;
    const char *function = ingot_get_text(ingot_get(table, "function"), "function_name", "");
    const char *name = ingot_get_text(table, "table_name", function);

    if (duckdb_same_name(function, "query") || duckdb_same_name(function, "query_table")) {
        return self->moves->least;
    }
    return lesser(look_up(scope, self->moves->unmoved, name), look_up(scope, self->unmoved, name));
}

/* Returns a lower bound for the unmoved columns of a query or a table. It sets `found` if the query
 * uses a position past them. */
static int64_t visit(search *self, const ingot_value *node)
{
    int64_t unmoved = ALL;
    int64_t source = ALL;
    int64_t left = ALL;
    int64_t right = ALL;

    for (size_t i = 0; i < node->items.count; i++) {
        const ingot_value *part = node->items.items[i];
        const int64_t inner = visit(self, part);
        source = ingot_equal(part->key, "from_table") ? inner : source;
        left = ingot_equal(part->key, "left") ? inner : left;
        right = ingot_equal(part->key, "right") ? inner : right;
        if (part->key != NULL &&
            ingot_word_in(part->key, "node query subquery source left right")) {
            unmoved = lesser(unmoved, inner);
        } else if (ingot_equal(part->key, "value") && ingot_get(part, "query") != NULL) {
            lower(self->moves->scope, self->unmoved, ingot_get_text(node, "key", ""), inner);
        }
    }
    if (ingot_is(node, "type", "BASE_TABLE") || ingot_is(node, "type", "TABLE_FUNCTION")) {
        unmoved = unmoved_by_name(self, node);
    } else if (source != ALL) {
        const ingot_value *selected = ingot_get(node, "select_list");
        const bool skips = has_star(selected, "exclude_list") || has_star(selected, "expr") ||
                           has_star(selected, "qualified_exclude_list");
        unmoved = !has_star(selected, NULL) ? ALL : skips ? 0 : source;
        self->found |= last_reference(node) > source;
    } else if (ingot_is(node, "type", "RECURSIVE_CTE_NODE") ||
               (ingot_is(node, "type", "SET_OPERATION_NODE") &&
                !ingot_is(node, "setop_type", "UNION_BY_NAME"))) {
        self->found |= left != right;
    }
    const size_t names =
        ingot_get_items(node, "column_name_alias").count + ingot_get_items(node, "aliases").count;
    self->found |= (int64_t)names > unmoved || numbers_past(node, unmoved);
    return unmoved;
}

/* The query of CREATE VIEW or CREATE MACRO. `*names` counts the column names or parameters that are
 * listed before it. */
static const char *read_body(ingot_scope *scope, const ingot_relation *candidate, int64_t *names)
{
    ingot_scanner at = ingot_scan(scope, candidate->query);

    for (; ingot_scanning(&at) && (at.depth > 0 || !ingot_at(&at, "as")); ingot_advance(&at)) {
        *names += ingot_at(&at, "( ,");
    }
    ingot_advance(&at);
    if (candidate->kind == INGOT_VIEW) {
        return at.token.start;
    }
    return ingot_at(&at, "table") ? ingot_token_end(at.token)
                                  : ingot_sql(scope, "SELECT %s", at.token.start);
}

ingot_status duckdb_uses_moved_column(ingot_connection *connection, duckdb_moves *self,
                                      const ingot_relation *candidate, bool *counts)
{
    ingot_scope *scope = connection->scope;
    search found = {self, ingot_new_map(scope)};
    const ingot_rows *rows = NULL;
    ingot_value *parse = NULL;
    int64_t names = 0;

    *counts = false;
    if (self->least == ALL) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_query(
        connection,
        ingot_sql(scope, "SELECT json_serialize_sql(%L, skip_null := true, skip_empty := true)",
                  read_body(scope, candidate, &names)),
        &rows));
    /* If the SQL cannot be parsed, as for a macro with several bodies, any of its columns may have
     * moved. */
    ingot_error *earlier = scope->error;
    const ingot_values statements =
        ingot_from_json(scope, ingot_cell(rows, 0, 0), &parse) == INGOT_OK
            ? ingot_get_items(parse, "statements")
            : (ingot_values){0};
    scope->error = earlier;

    const int64_t unmoved = statements.count == 1 ? visit(&found, statements.items[0]) : 0;
    *counts = found.found || (candidate->kind == INGOT_VIEW && names > unmoved);
    for (size_t i = 0; i < self->affected_macros.count; i++) {
        *counts |= duckdb_may_name(scope, candidate->query, self->affected_macros.items[i]);
    }
    if (candidate->kind == INGOT_QUERY) {
        lower(scope, self->unmoved, candidate->name, unmoved);
        if (*counts) {
            INGOT_PUSH(scope, self->affected_macros, candidate->name);
        }
    }
    return INGOT_OK;
}
