/*
 * The parser says where a node starts, and not where it ends. In canonical form every operator is
 * in brackets, so an expression runs to the first comma, closing bracket or clause outside any.
 */
#include "analysis/syntax.h"

#include <strings.h>

const char *syntax_string(const ingot_value *node)
{
    return ingot_get_text(ingot_get(node, "String"), "sval", NULL);
}

const char *syntax_function_name(const ingot_value *call)
{
    const ingot_values parts = ingot_get_items(call, "funcname");
    return parts.count > 0 ? syntax_string(parts.items[parts.count - 1]) : NULL;
}

size_t syntax_location(const ingot_value *body)
{
    return (size_t)ingot_get_integer(body, "location", 0);
}

void syntax_collect(ingot_scope *scope, const ingot_value *tree, const char *key,
                    syntax_list *found)
{
    if (tree != NULL && ingot_equal(tree->key, key)) {
        INGOT_PUSH(scope, *found, tree);
    }
    for (size_t i = 0; tree != NULL && i < tree->items.count; i++) {
        syntax_collect(scope, tree->items.items[i], key, found);
    }
}

bool syntax_same(const ingot_value *left, const ingot_value *right)
{
    if (left->type != right->type || !ingot_equal(left->text, right->text) ||
        left->items.count != right->items.count) {
        return false;
    }
    for (size_t i = 0; i < left->items.count; i++) {
        const ingot_value *one = left->items.items[i];
        const ingot_value *other = right->items.items[i];
        if (!ingot_equal(one->key, other->key) ||
            (!ingot_equal(one->key, "location") && !syntax_same(one, other))) {
            return false;
        }
    }
    return true;
}

/* Reads tokens, skipping white space and keeping count of brackets. */
typedef struct reader {
    ingot_scope *scope;
    const char *query;
    span token;
    int32_t kind;
    int depth; /* after the token */
} reader;

static reader read_from(ingot_scope *scope, const char *query, size_t start)
{
    return (reader){.scope = scope, .query = query, .token = {start, start}};
}

static bool at_symbol(const reader *self, const char *symbols)
{
    return self->kind == INGOT_TOKEN_SYMBOL &&
           strchr(symbols, self->query[self->token.start]) != NULL;
}

static bool at_word(const reader *self, const char *word)
{
    return self->kind == INGOT_TOKEN_WORD && self->token.end - self->token.start == strlen(word) &&
           strncmp(self->query + self->token.start, word, strlen(word)) == 0;
}

static bool advance(reader *self)
{
    do {
        const ingot_token token = ingot_next_token(self->scope, self->query + self->token.end);
        self->kind = token.kind;
        self->token = (span){self->token.end, self->token.end + token.length};
    } while (self->kind == INGOT_TOKEN_SPACE);
    self->depth += at_symbol(self, "([") - at_symbol(self, ")]");
    return self->kind != INGOT_TOKEN_END;
}

static bool at_expression_end(const reader *self)
{
    static const char *const words[] = {"AND",    "AS",    "FROM",  "WHERE",     "GROUP", "HAVING",
                                        "WINDOW", "ORDER", "UNION", "INTERSECT", "EXCEPT"};
    for (size_t i = 0; self->depth == 0 && i < INGOT_COUNT(words); i++) {
        if (at_word(self, words[i])) {
            return true;
        }
    }
    return self->depth < 0 || (self->depth == 0 && at_symbol(self, ",;"));
}

span syntax_span(ingot_scope *scope, const char *query, size_t start)
{
    reader tokens = read_from(scope, query, start);
    span whole = {start, start};
    while (advance(&tokens) && !at_expression_end(&tokens)) {
        if (at_word(&tokens, "WITHIN")) {
            advance(&tokens); /* that GROUP starts no clause */
        }
        whole.end = tokens.token.end;
    }
    return whole;
}

/* Where the inside of the span starts if one pair of brackets holds all of it; otherwise 0. */
static size_t unbracket(ingot_scope *scope, const char *query, span whole)
{
    reader tokens = read_from(scope, query, whole.start);
    if (!advance(&tokens) || !at_symbol(&tokens, "(")) {
        return 0;
    }
    const size_t inside = tokens.token.end;
    while (tokens.depth > 0 && advance(&tokens)) {
    }
    return tokens.token.end == whole.end ? inside : 0;
}

/* A mix of AND and OR is always bracketed apart, so an AND outside brackets joins conjuncts. */
static void split(ingot_scope *scope, const char *query, span whole, span_list *parts)
{
    const size_t inside = unbracket(scope, query, whole);
    span part = syntax_span(scope, query, inside > 0 ? inside : whole.start);
    reader next = read_from(scope, query, part.end);
    if (inside > 0 && part.end + 1 == whole.end && unbracket(scope, query, part) > 0) {
        split(scope, query, part, parts); /* ON adds a second pair */
        return;
    }
    if (inside == 0 || !advance(&next) || !at_word(&next, "AND")) {
        INGOT_PUSH(scope, *parts, whole);
        return;
    }
    split(scope, query, part, parts);
    while (at_word(&next, "AND")) {
        part = syntax_span(scope, query, next.token.end);
        split(scope, query, part, parts);
        next = read_from(scope, query, part.end);
        advance(&next);
    }
}

span_list syntax_conjuncts(ingot_scope *scope, const char *query, const ingot_value *condition)
{
    syntax_list locations = {0};
    span_list parts = {0};
    size_t start = SIZE_MAX;
    syntax_collect(scope, condition, "location", &locations);
    for (size_t i = 0; i < locations.count; i++) {
        const int64_t location = locations.items[i]->integer;
        start = location > 0 && (size_t)location < start ? (size_t)location : start;
    }
    if (start != SIZE_MAX) {
        while (strchr("( \n", query[start - 1]) != NULL) {
            start--;
        }
        split(scope, query, syntax_span(scope, query, start), &parts);
    }
    return parts;
}

span syntax_reference_span(ingot_scope *scope, const char *query, size_t start)
{
    reader tokens = read_from(scope, query, start);
    advance(&tokens);
    while (query[tokens.token.end] == '.') {
        advance(&tokens);
        advance(&tokens);
    }
    return (span){start, tokens.token.end};
}
