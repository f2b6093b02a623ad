/*
 * Python code joins names and suffixes as text. An engine reads "m"."log"_old as the table m.log
 * with an alias, even in a DELETE, and it may cut a long name back to the one that it was made
 * from.
 *
 * Leaving the quotes off would serve only those models whose names need none, so the suffix of the
 * destination is moved inside them.
 */
#include "names.h"

static const char *end_of(ingot_token token)
{
    return token.start + token.length;
}

static ingot_status check_length(const ingot_ctx *ctx, ingot_token name)
{
    const ingot_adapter *engine = ctx->adapter->engine;
    size_t length = name.length;
    if (name.kind == INGOT_TOKEN_QUOTED_NAME) {
        length = 0;
        for (size_t i = 1; i + 1 < name.length; i += name.start[i] == '"' ? 2 : 1) {
            length++;
        }
    }
    if (length <= engine->name_limit || name.unterminated) {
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
    return (size_t)(end_of(name) - sql) >= length &&
           memcmp(end_of(name) - length, ctx->destination->sql, length) == 0;
}

static ingot_status refuse_suffix(ingot_scope *scope, ingot_token name, ingot_token suffix)
{
    ingot_fail(scope, "invalid_name", "the quoted name %.*s runs straight into %.*s",
               (int)name.length, name.start, (int)suffix.length, suffix.start);
    return ingot_hint(scope, "put a suffix in the name, as in ctx.qualify_name(name + \"_old\"), "
                             "or a space before an alias or a keyword");
}

static ingot_status settle(const ingot_ctx *ctx, const char **sql)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer settled = ingot_new_buffer(scope);
    const char *copied = *sql;
    ingot_token token = ingot_next_token(scope, *sql);
    while (token.kind != INGOT_TOKEN_END) {
        ingot_token next = ingot_next_token(scope, end_of(token));
        if (token.kind == INGOT_TOKEN_QUOTED_NAME && next.kind == INGOT_TOKEN_WORD) {
            if (next.start[0] != '_' || !ends_with_destination(ctx, *sql, token)) {
                return refuse_suffix(scope, token, next);
            }
            const char *joined = ingot_format(scope, "%.*s%.*s\"", (int)token.length - 1,
                                              token.start, (int)next.length, next.start);
            ingot_append_bytes(&settled, copied, (size_t)(token.start - copied));
            ingot_append(&settled, joined);
            copied = end_of(next);
            token = ingot_next_token(scope, joined);
            next = ingot_next_token(scope, copied);
        }
        if (token.kind == INGOT_TOKEN_QUOTED_NAME || token.kind == INGOT_TOKEN_WORD) {
            INGOT_TRY(check_length(ctx, token));
        }
        token = next;
    }
    if (copied != *sql) {
        ingot_append(&settled, copied);
        *sql = settled.text;
    }
    return INGOT_OK;
}

ingot_status names_settle(const ingot_ctx *ctx, ingot_value *arguments)
{
    static const char *const keys[] = {"sql", "relation", "origin", "source", "destination"};
    for (size_t i = 0; i < INGOT_COUNT(keys); i++) {
        const char *sql = ingot_get_text(arguments, keys[i], NULL);
        if (sql != NULL) {
            INGOT_TRY(settle(ctx, &sql));
            ingot_put_text(ctx->scope, arguments, keys[i], sql);
        }
    }
    return INGOT_OK;
}
