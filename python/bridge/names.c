/*
 * Python code often appends a suffix to a quoted name. An engine reads "m"."log"_old as the table
 * m.log with an alias, even in a DELETE. It may also cut a long name short, and so arrive at the
 * name without the suffix. Both are refused.
 *
 * The exception is a suffix on the destination, which is moved inside the quotes.
 */
#include "names.h"

#include <ingot/tokens.h>

static ingot_status check_length(const ingot_ctx *ctx, ingot_token name)
{
    const ingot_adapter *engine = ctx->adapter->engine;
    if (name.length <= engine->name_limit) {
        return INGOT_OK;
    }
    const size_t length = strlen(ingot_token_name(ctx->scope, name));
    if (length <= engine->name_limit) {
        return INGOT_OK;
    }
    ingot_fail(ctx->scope, "limit_exceeded",
               "the name %.*s is %zu bytes long, and adapter \"%s\" allows %zu", (int)name.length,
               name.start, length, engine->name, engine->name_limit);
    return ingot_hint(ctx->scope, "shorten it: cut off, it could name something else");
}

static bool ends_with_destination(const ingot_ctx *ctx, const char *sql, ingot_token name)
{
    const size_t length = strlen(ctx->destination->sql);
    return (size_t)(ingot_token_end(name) - sql) >= length &&
           memcmp(ingot_token_end(name) - length, ctx->destination->sql, length) == 0;
}

static ingot_status refuse_suffix(ingot_scope *scope, ingot_token name, ingot_token suffix)
{
    ingot_fail(scope, "invalid_name", "the quoted name %.*s runs straight into %.*s",
               (int)name.length, name.start, (int)suffix.length, suffix.start);
    return ingot_hint(scope, "put a suffix in the name, as in ctx.qualify_name(name + \"_old\"), "
                             "or a space before an alias or a keyword");
}

static ingot_status check_sql(const ingot_ctx *ctx, const char **sql)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer rewritten = ingot_new_buffer(scope);
    const char *copied = *sql;
    ingot_token token = ingot_next_token(scope, *sql);
    while (token.kind != INGOT_TOKEN_END) {
        ingot_token next = ingot_next_token(scope, ingot_token_end(token));
        if (token.kind == INGOT_TOKEN_QUOTED_NAME && next.kind == INGOT_TOKEN_WORD) {
            if (next.start[0] != '_' || !ends_with_destination(ctx, *sql, token)) {
                return refuse_suffix(scope, token, next);
            }
            const char *joined =
                ingot_format(scope, "%.*s%.*s%c", (int)token.length - 1, token.start,
                             (int)next.length, next.start, *token.start);
            ingot_append_bytes(&rewritten, copied, (size_t)(token.start - copied));
            ingot_append(&rewritten, joined);
            copied = ingot_token_end(next);
            token = ingot_next_token(scope, joined);
            next = ingot_next_token(scope, copied);
        }
        if (ingot_token_is_name(token)) {
            INGOT_TRY(check_length(ctx, token));
        }
        token = next;
    }
    if (copied != *sql) {
        ingot_append(&rewritten, copied);
        *sql = rewritten.text;
    }
    return INGOT_OK;
}

ingot_status names_check(const ingot_ctx *ctx, ingot_value *arguments)
{
    static const char *const keys[] = {"sql", "relation", "origin", "source", "destination"};
    for (size_t i = 0; i < INGOT_COUNT(keys); i++) {
        const char *sql = ingot_get_text(arguments, keys[i], NULL);
        if (sql != NULL) {
            INGOT_TRY(check_sql(ctx, &sql));
            ingot_put_text(ctx->scope, arguments, keys[i], sql);
        }
    }
    return INGOT_OK;
}
