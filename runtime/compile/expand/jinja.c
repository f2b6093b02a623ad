#include "compile/expand/jinja.h"

#include <ctype.h>

#include "sql/lexer.h"

#define WARNING_CODE "unexpanded_jinja"

static bool opens_tag(const char *at, const char *end)
{
    static const char *const statements[] = {"if", "for", "set", "macro", "raw", "include"};
    const char *inside = at + strlen("{{");
    const size_t gap = strspn(inside, "-+ \t\n");
    if (inside + gap >= end || !(isalpha((unsigned char)inside[gap]) || inside[gap] == '_')) {
        return false;
    }
    const ingot_token word = lexer_next(inside + gap);
    if (at[1] == '{') {
        /* This tells Jinja from an array literal, whose element has a comma after it or no space
         * before it. */
        const char next = token_end(word)[strspn(token_end(word), " ")];
        return next == '(' || next == '|' || (gap > 0 && next != ',');
    }
    for (size_t i = 0; i < INGOT_COUNT(statements); i++) {
        if (token_is(word, statements[i])) {
            return true;
        }
    }
    return false;
}

const char *jinja_find(const char *text, size_t length)
{
    const char *end = text + length;
    const char *last = memrchr(text, '}', length);
    for (const char *at = text; last != NULL && at < last; at++) {
        if (at[0] == '{' && (at[1] == '{' || at[1] == '%') && opens_tag(at, end)) {
            return at;
        }
    }
    return NULL;
}

void jinja_warn(ingot_scope *scope, ingot_place place, diagnostics *found)
{
    for (size_t i = found->warnings.count; i-- > 0;) {
        const ingot_error *earlier = found->warnings.items[i];
        if (ingot_equal(earlier->code, WARNING_CODE) &&
            ingot_equal(earlier->place.file, place.file)) {
            return;
        }
    }
    ingot_fail_at(scope, place, WARNING_CODE, "Jinja inside a string is not expanded");
    ingot_hint(scope, "write ${name} for a var, or ${ENV:NAME}; if the text is meant as it stands, "
                      "split it, as in '{' || '{ name }}'");
    diagnostics_warn(found, scope);
}

void jinja_check_header(ingot_scope *scope, const ingot_value *value, diagnostics *found)
{
    if (value->type == INGOT_TEXT && jinja_find(value->text, strlen(value->text)) != NULL) {
        jinja_warn(scope, value->place, found);
    }
    for (size_t i = 0; i < value->items.count; i++) {
        if (!ingot_equal(value->items.items[i]->key, "config")) {
            jinja_check_header(scope, value->items.items[i], found);
        }
    }
}
