#include "sql/template.h"

#include <ingot/tokens.h>

#include "sql/lexer.h"
#include "sql/place.h"

template_writer template_start(ingot_scope *scope)
{
    return (template_writer){.text = ingot_new_buffer(scope)};
}

/* Whether the text ends with a minus sign that is code, and no part of a string or a comment. */
static bool ends_with_minus(const ingot_buffer *text)
{
    if (text->length == 0 || text->text[text->length - 1] != '-') {
        return false;
    }
    ingot_token token = ingot_next_token(text->scope, text->text);
    while (*token_end(token) != '\0') {
        token = ingot_next_token(text->scope, token_end(token));
    }
    return token.kind == INGOT_TOKEN_SYMBOL;
}

void template_write(template_writer *writer, const char *bytes, size_t length, ingot_place place,
                    bool verbatim)
{
    if (length > 0) {
        INGOT_PUSH(writer->text.scope, writer->made.spans,
                   (sql_span){writer->text.length, place, verbatim});
        /* A negative value after a minus sign would otherwise start a comment. */
        if (!verbatim && bytes[0] == '-' && ends_with_minus(&writer->text)) {
            ingot_append(&writer->text, " ");
        }
        ingot_append_bytes(&writer->text, bytes, length);
    }
}

void template_write_hole(template_writer *writer, sql_hole hole, const char *text)
{
    hole.offset = writer->text.length;
    hole.length = strlen(text);
    INGOT_PUSH(writer->text.scope, writer->made.holes, hole);
    template_write(writer, text, hole.length, hole.place, false);
}

/* How many of the items start before `offset`. Spans and holes are both in order of offset. */
static size_t count_before(const size_t *first_offset, size_t stride, size_t count, size_t offset)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (*(const size_t *)((const char *)first_offset + middle * stride) < offset) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

#define COUNT_BEFORE(list, position)                                                               \
    ((list).count == 0                                                                             \
         ? 0                                                                                       \
         : count_before(&(list).items->offset, sizeof *(list).items, (list).count, position))

static ingot_place place_in_span(const sql_template *sql, const sql_span *span, size_t offset)
{
    return span->verbatim
               ? place_after(span->place, sql->text + span->offset, offset - span->offset)
               : span->place;
}

ingot_place template_place(const sql_template *sql, size_t offset)
{
    offset = offset < sql->length ? offset : sql->length;
    const size_t started = COUNT_BEFORE(sql->spans, offset + 1);
    return started == 0 ? INGOT_NOWHERE
                        : place_in_span(sql, &sql->spans.items[started - 1], offset);
}

void template_write_part(template_writer *writer, const sql_template *sql, size_t start, size_t end)
{
    ingot_scope *scope = writer->text.scope;
    const size_t base = writer->text.length;
    if (start >= end) {
        return;
    }
    const size_t started = COUNT_BEFORE(sql->spans, start + 1);
    for (size_t i = started == 0 ? 0 : started - 1;
         i < sql->spans.count && sql->spans.items[i].offset < end; i++) {
        const sql_span *span = &sql->spans.items[i];
        const size_t from = span->offset > start ? span->offset : start;
        INGOT_PUSH(scope, writer->made.spans,
                   (sql_span){base + from - start, place_in_span(sql, span, from), span->verbatim});
    }
    for (size_t i = COUNT_BEFORE(sql->holes, start);
         i < sql->holes.count && sql->holes.items[i].offset + sql->holes.items[i].length <= end;
         i++) {
        sql_hole hole = sql->holes.items[i];
        hole.offset = base + hole.offset - start;
        INGOT_PUSH(scope, writer->made.holes, hole);
    }
    ingot_append_bytes(&writer->text, sql->text + start, end - start);
}

const sql_template *template_finish(template_writer *writer)
{
    sql_template *sql = INGOT_NEW(writer->text.scope, sql_template);
    *sql = writer->made;
    sql->text = writer->text.text;
    sql->length = writer->text.length;
    return sql;
}

const sql_template *template_of_text(ingot_scope *scope, const char *text, ingot_place place)
{
    template_writer writer = template_start(scope);
    template_write(&writer, text, strlen(text), place, false);
    return template_finish(&writer);
}

const sql_template *template_fill(ingot_scope *scope, const sql_template *sql, hole_filler fill,
                                  void *argument)
{
    template_writer writer = template_start(scope);
    size_t copied = 0;
    for (size_t i = 0; i < sql->holes.count; i++) {
        const sql_hole *hole = &sql->holes.items[i];
        const char *text = fill(argument, sql, hole);
        if (text != NULL) {
            template_write_part(&writer, sql, copied, hole->offset);
            template_write(&writer, text, strlen(text), hole->place, false);
            copied = hole->offset + hole->length;
        }
    }
    if (copied == 0) {
        return sql;
    }
    template_write_part(&writer, sql, copied, sql->length);
    return template_finish(&writer);
}

/* Whether the token after a relation starts its alias, and not the next clause. */
static bool starts_alias(ingot_token token)
{
    static const char *const clauses[] = {
        "anti",      "asof",   "cross",  "except",    "fetch",       "for",        "full",
        "group",     "having", "inner",  "intersect", "join",        "left",       "limit",
        "natural",   "offset", "on",     "order",     "pivot",       "positional", "qualify",
        "returning", "right",  "select", "semi",      "tablesample", "union",      "unpivot",
        "using",     "where",  "window", "with",
    };
    for (size_t i = 0; i < INGOT_COUNT(clauses); i++) {
        if (token_is(token, clauses[i])) {
            return false;
        }
    }
    return token.kind == INGOT_TOKEN_WORD || token.kind == INGOT_TOKEN_QUOTED_NAME;
}

const char *template_stand_in(ingot_scope *scope, const sql_template *sql, const sql_hole *hole,
                              const char *from)
{
    const ingot_token next = ingot_first_token(scope, sql->text + hole->offset + hole->length);
    if (token_is(next, ".")) {
        return ingot_sql(scope, "%I", hole->alias);
    }
    return starts_alias(next) ? from : ingot_sql(scope, "%s AS %I", from, hole->alias);
}

static ingot_status fail_syntax(ingot_scope *scope, const sql_template *sql, const char *at,
                                const char *message)
{
    return ingot_set_error(scope, template_place(sql, (size_t)(at - sql->text)), "sql_syntax",
                           message);
}

/* Reads one statement from `*at`, and leaves that after its semicolon. `*end` is the end of its
 * last token of code, or NULL if it has none. */
static ingot_status scan_statement(ingot_scope *scope, const sql_template *sql, const char **at,
                                   const char **end)
{
    const char *outermost = NULL;
    size_t depth = 0;
    ingot_token token = ingot_next_token(scope, *at);
    for (; token.kind != INGOT_TOKEN_END; token = ingot_next_token(scope, token_end(token))) {
        const char symbol = (char)(token.kind == INGOT_TOKEN_SYMBOL ? *token.start : '\0');
        if (token.unterminated) {
            return fail_syntax(scope, sql, token.start,
                               token.kind == INGOT_TOKEN_COMMENT ? "a comment is never closed"
                               : token.kind == INGOT_TOKEN_STRING
                                   ? "a string is never closed"
                                   : "a quoted name is never closed");
        }
        if (symbol == ';') {
            break;
        }
        if (symbol == '(' && depth++ == 0) {
            outermost = token.start;
        }
        if (symbol == ')' && depth-- == 0) {
            return fail_syntax(scope, sql, token.start, "a \")\" has no \"(\" before it");
        }
        if (token.kind != INGOT_TOKEN_SPACE && token.kind != INGOT_TOKEN_COMMENT) {
            *end = token_end(token);
        }
    }
    *at = token_end(token);
    return depth == 0 ? INGOT_OK : fail_syntax(scope, sql, outermost, "a \"(\" is never closed");
}

ingot_status template_split(ingot_scope *scope, const sql_template *sql, template_list *statements)
{
    for (const char *at = sql->text; *at != '\0';) {
        const char *start = at + strspn(at, " \t\r\n");
        const char *end = NULL;
        INGOT_TRY(scan_statement(scope, sql, &at, &end));
        if (start == sql->text && end == sql->text + sql->length) {
            INGOT_PUSH(scope, *statements, sql);
        } else if (end != NULL) {
            template_writer writer = template_start(scope);
            template_write_part(&writer, sql, (size_t)(start - sql->text),
                                (size_t)(end - sql->text));
            INGOT_PUSH(scope, *statements, template_finish(&writer));
        }
    }
    return INGOT_OK;
}
