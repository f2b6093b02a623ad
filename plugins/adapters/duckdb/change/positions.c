#include "change/positions.h"

#include "catalog/readers.h"
#include "session/names.h"

/* A count of leading columns that are where they were, when no column has moved. */
#define ALL INT64_MAX

struct duckdb_moves {
    ingot_scope *scope;
    ingot_map *steady; /* by duckdb_fold: how many leading columns are where they were */
    int64_t least;     /* of those counts */
    ingot_names upset_macros;
};

/* The search of one query. */
typedef struct search {
    const duckdb_moves *moves;
    ingot_map *steady; /* of its common table expressions */
    bool found;
} search;

static int64_t lesser(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

static int64_t look_up(ingot_scope *scope, const ingot_map *steady, const char *name)
{
    const int64_t *count = ingot_map_get(scope, steady, duckdb_fold(scope, name));
    return count != NULL ? *count : ALL;
}

/* Namesakes in several schemas share the least of their counts. */
static void lower(ingot_scope *scope, ingot_map *steady, const char *name, int64_t count)
{
    int64_t *kept = INGOT_NEW(scope, int64_t);
    *kept = lesser(count, look_up(scope, steady, name));
    ingot_map_put(scope, steady, duckdb_fold(scope, name), kept);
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
        lower(self->scope, self->steady, name, (int64_t)same);
        self->least = lesser(self->least, (int64_t)same);
    }
}

/* The parse */

static ingot_values items_of(const ingot_value *node, const char *key)
{
    const ingot_value *list = ingot_get(node, key);
    return list != NULL ? list->items : (ingot_values){0};
}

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

static bool is_past(const ingot_value *expression, int64_t steady)
{
    return ingot_is(expression, "class", "CONSTANT") &&
           ingot_get_integer(ingot_get(expression, "value"), "value", 0) > steady;
}

/* Whether GROUP BY, ORDER BY or DISTINCT ON numbers a column that has moved. */
static bool numbers_past(const ingot_value *query, int64_t steady)
{
    const ingot_values groups = items_of(query, "group_expressions");
    const ingot_values modifiers = items_of(query, "modifiers");
    bool found = false;

    for (size_t i = 0; i < groups.count; i++) {
        found |= is_past(groups.items[i], steady);
    }
    for (size_t i = 0; i < modifiers.count; i++) {
        const ingot_values orders = items_of(modifiers.items[i], "orders");
        const ingot_values targets = items_of(modifiers.items[i], "distinct_on_targets");
        for (size_t j = 0; j < orders.count; j++) {
            found |= is_past(ingot_get(orders.items[j], "expression"), steady);
        }
        for (size_t j = 0; j < targets.count; j++) {
            found |= is_past(targets.items[j], steady);
        }
    }
    return found;
}

static int64_t steady_by_name(const search *self, const ingot_value *table)
{
    ingot_scope *scope = self->moves->scope;
    const char *function = ingot_get_text(ingot_get(table, "function"), "function_name", "");
    const char *name = ingot_get_text(table, "table_name", function);

    if (duckdb_same_name(function, "query") || duckdb_same_name(function, "query_table")) {
        return self->moves->least;
    }
    return lesser(look_up(scope, self->moves->steady, name), look_up(scope, self->steady, name));
}

/* How many leading columns of a query or a table are where they were, at least. */
static int64_t visit(search *self, const ingot_value *node)
{
    int64_t steady = ALL;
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
            steady = lesser(steady, inner);
        } else if (ingot_equal(part->key, "value") && ingot_get(part, "query") != NULL) {
            lower(self->moves->scope, self->steady, ingot_get_text(node, "key", ""), inner);
        }
    }
    if (ingot_is(node, "type", "BASE_TABLE") || ingot_is(node, "type", "TABLE_FUNCTION")) {
        steady = steady_by_name(self, node);
    } else if (source != ALL) {
        const ingot_value *selected = ingot_get(node, "select_list");
        const bool skips = has_star(selected, "exclude_list") || has_star(selected, "expr") ||
                           has_star(selected, "qualified_exclude_list");
        steady = !has_star(selected, NULL) ? ALL : skips ? 0 : source;
        self->found |= last_reference(node) > source;
    } else if (ingot_is(node, "type", "RECURSIVE_CTE_NODE") ||
               (ingot_is(node, "type", "SET_OPERATION_NODE") &&
                !ingot_is(node, "setop_type", "UNION_BY_NAME"))) {
        self->found |= left != right;
    }
    const size_t names =
        items_of(node, "column_name_alias").count + items_of(node, "aliases").count;
    self->found |= (int64_t)names > steady || numbers_past(node, steady);
    return steady;
}

/* The query of CREATE VIEW or CREATE MACRO. `*names` counts what is listed before it. */
static const char *read_body(ingot_scope *scope, const ingot_relation *suspect, int64_t *names)
{
    ingot_token token = ingot_first_token(scope, suspect->query);

    for (int depth = 0;
         token.kind != INGOT_TOKEN_END && (depth > 0 || !ingot_token_in(token, "as"));
         token = ingot_token_after(scope, token)) {
        depth += ingot_token_in(token, "(") - ingot_token_in(token, ")");
        *names += ingot_token_in(token, "( ,");
    }
    token = ingot_token_after(scope, token);
    if (suspect->kind == INGOT_VIEW) {
        return token.start;
    }
    return ingot_token_in(token, "table") ? token.start + token.length
                                          : ingot_sql(scope, "SELECT %s", token.start);
}

ingot_status duckdb_counts_on_moved(ingot_connection *connection, duckdb_moves *self,
                                    const ingot_relation *suspect, bool *counts)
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
                  read_body(scope, suspect, &names)),
        &rows));
    /* What has no parse, such as a macro with several bodies, may pass on any column. */
    ingot_error *earlier = scope->error;
    const ingot_values statements =
        ingot_from_json(scope, ingot_cell(rows, 0, 0), &parse) == INGOT_OK
            ? items_of(parse, "statements")
            : (ingot_values){0};
    scope->error = earlier;

    const int64_t steady = statements.count == 1 ? visit(&found, statements.items[0]) : 0;
    *counts = found.found || (suspect->kind == INGOT_VIEW && names > steady);
    for (size_t i = 0; i < self->upset_macros.count; i++) {
        *counts |= duckdb_may_name(scope, suspect->query, self->upset_macros.items[i]);
    }
    if (suspect->kind == INGOT_QUERY) {
        lower(scope, self->steady, suspect->name, steady);
        if (*counts) {
            INGOT_PUSH(scope, self->upset_macros, suspect->name);
        }
    }
    return INGOT_OK;
}
