/*
 * A canonical query (capture.h) as a parse tree, and the text of its expressions.
 *
 * A node is a mapping with one entry, whose key is its kind: {"ColumnRef": {...}}.
 */
#pragma once

#include <ingot/syntax.h>

typedef INGOT_LIST(const ingot_value *) syntax_list;

/* Byte offsets into the query; `end` is one past the last. */
typedef struct span {
    size_t start;
    size_t end;
} span;

typedef INGOT_LIST(span) span_list;

/* The text of a String node; NULL for any other. */
const char *syntax_string(const ingot_value *node);
/* A FuncCall's name, without its schema. */
const char *syntax_function_name(const ingot_value *call);
size_t syntax_location(const ingot_value *body);

/* Adds every entry with this key at or below `tree`, which may be NULL. */
void syntax_collect(ingot_scope *scope, const ingot_value *tree, const char *key,
                    syntax_list *found);
/* Whether two trees are the same but for where they stand. */
bool syntax_same(const ingot_value *left, const ingot_value *right);

/* The expression that starts at an offset. */
span syntax_span(ingot_scope *scope, const char *query, size_t start);
/* The parts of a WHERE or ON condition that AND joins; none for NULL. */
span_list syntax_conjuncts(ingot_scope *scope, const char *query, const ingot_value *condition);
/* The column reference that starts at an offset. */
span syntax_reference_span(ingot_scope *scope, const char *query, size_t start);
