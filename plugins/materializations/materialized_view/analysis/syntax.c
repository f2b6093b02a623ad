/*
 * The parser says where a node starts, and not where it ends. In canonical form every operator is
 * in brackets, so an expression runs to the first comma, closing bracket or clause outside any.
 */
#include "analysis/syntax.h"

#include <ingot/tokens.h>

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

static size_t offset_after(const char *query, ingot_token token)
{
    return (size_t)(ingot_token_end(token) - query);
}

/* Canonical form has keywords in capitals, and quotes any name that has one. */
static bool at_keyword(const ingot_scanner *at, const char *choices)
{
    return *at->token.start >= 'A' && *at->token.start <= 'Z' && ingot_at(at, choices);
}

static bool at_expression_end(const ingot_scanner *at)
{
    return at->depth == 0 &&
           (ingot_at(at, ") ] , ;") ||
            at_keyword(at, "and as from where group having window order union intersect except"));
}

span syntax_span(ingot_scope *scope, const char *query, size_t start)
{
    ingot_scanner at = ingot_scan(scope, query + start);
    for (; ingot_scanning(&at) && !at_expression_end(&at); ingot_advance(&at)) {
        if (at_keyword(&at, "within")) {
            ingot_advance(&at); /* that GROUP starts no clause */
        }
    }
    return (span){start, offset_after(query, at.previous)};
}

/* Where the inside of the span starts if one pair of brackets holds all of it; otherwise 0. */
static size_t unbracket(ingot_scope *scope, const char *query, span whole)
{
    ingot_scanner at = ingot_scan(scope, query + whole.start);
    if (!ingot_accept(&at, "(")) {
        return 0;
    }
    const size_t inside = offset_after(query, at.previous);
    ingot_skip_to(&at, ")");
    return offset_after(query, at.token) == whole.end ? inside : 0;
}

/* A mix of AND and OR is always bracketed apart, so an AND outside brackets joins conjuncts. */
static void split(ingot_scope *scope, const char *query, span whole, span_list *parts)
{
    const size_t inside = unbracket(scope, query, whole);
    span part = syntax_span(scope, query, inside > 0 ? inside : whole.start);
    ingot_scanner next = ingot_scan(scope, query + part.end);
    if (inside > 0 && part.end + 1 == whole.end && unbracket(scope, query, part) > 0) {
        split(scope, query, part, parts); /* ON adds a second pair */
        return;
    }
    if (inside == 0 || !at_keyword(&next, "and")) {
        INGOT_PUSH(scope, *parts, whole);
        return;
    }
    split(scope, query, part, parts);
    while (at_keyword(&next, "and")) {
        part = syntax_span(scope, query, offset_after(query, next.token));
        split(scope, query, part, parts);
        next = ingot_scan(scope, query + part.end);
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
    ingot_scanner at = ingot_scan(scope, query + start);
    ingot_skip_qualifiers(&at);
    return (span){start, offset_after(query, at.token)};
}
