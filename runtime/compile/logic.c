#include "compile/logic.h"

#include <ingot/tokens.h>

#include "base/secrets.h"
#include "base/text.h"
#include "sql/lexer.h"

const char *logic_mask(ingot_scope *scope, const ingot_names *hidden, const char *text)
{
    for (size_t i = 0; i < hidden->count; i++) {
        const char *secret = hidden->items[i];
        ingot_buffer masked = ingot_new_buffer(scope);
        for (const char *at = *secret == '\0' ? NULL : secrets_find(text, secret); at != NULL;
             at = secrets_find(text, secret)) {
            ingot_append_format(&masked, "%.*s__secret", (int)(at - text), text);
            text = at + secrets_match(at, secret);
        }
        ingot_append(&masked, text);
        text = masked.text;
    }
    return text;
}

/* Finds the function that a call names. In a template a call is plain text with a schema, not a
 * hole. */
static const node *function_at(ingot_token token, const node_list *reads)
{
    for (size_t i = 0; token.kind == INGOT_TOKEN_QUOTED_NAME && i < reads->count; i++) {
        const node *read = reads->items[i];
        if (read->kind == NODE_FUNCTION && text_starts_with(token.start, read->relation->sql)) {
            return read;
        }
    }
    return NULL;
}

static void add_tokens(ingot_buffer *logic, const char *sql, const node_list *reads)
{
    ingot_token token = ingot_first_token(logic->scope, sql);
    while (token.kind != INGOT_TOKEN_END) {
        const node *called = function_at(token, reads);
        if (called != NULL) {
            ingot_append_sql(logic, "__udf(%L) ", called->name);
            token = ingot_first_token(logic->scope, token.start + strlen(called->relation->sql));
            continue;
        }
        const char *text = ingot_copy_bytes(logic->scope, token.start, token.length);
        ingot_append(logic, token.kind == INGOT_TOKEN_WORD ? text_lower(logic->scope, text) : text);
        ingot_append(logic, " ");
        token = ingot_first_token(logic->scope, token_end(token));
    }
    ingot_append(logic, "\n");
}

void logic_add_code(ingot_buffer *logic, const char *sql)
{
    add_tokens(logic, sql, &(node_list){0});
}

static const char *name_reference(void *argument, const sql_template *sql, const sql_hole *hole)
{
    (void)sql;
    return hole->kind == HOLE_REFERENCE ? ingot_sql(argument, " __ref(%L) ", hole->name) : NULL;
}

void logic_add_sql(ingot_buffer *logic, const node *subject, const sql_template *sql)
{
    ingot_scope *scope = logic->scope;
    const char *named = template_fill(scope, sql, name_reference, scope)->text;
    add_tokens(logic, logic_mask(scope, &subject->logic.secrets, named), &subject->logic.reads);
}

uint64_t logic_hash(ingot_scope *scope, const node *subject)
{
    ingot_scope *scratch = ingot_open_scope(scope);
    ingot_buffer logic = ingot_new_buffer(scratch);
    const ingot_function *function = subject->function;
    ingot_append_format(&logic, "%016llx\n", (unsigned long long)subject->logic.setup);
    for (size_t i = 0; function != NULL && i < function->arguments.count; i++) {
        logic_add_code(&logic, function->arguments.items[i]->name);
        logic_add_code(&logic, function->arguments.items[i]->type);
    }
    logic_add_code(&logic, function != NULL ? function->returns : "");
    /* The files that a source reads count as data, not as logic. */
    if (subject->query != NULL &&
        (subject->kind != NODE_SOURCE || ingot_get(subject->header, "path") == NULL)) {
        logic_add_sql(&logic, subject, subject->query);
    }
    const uint64_t hash = text_hash(logic.text, logic.length);
    ingot_close_scope(scratch);
    return hash;
}
