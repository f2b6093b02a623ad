/* Runs a user's own SQL, and tells the host what it did to the destination. */
#include "request.h"

typedef struct effects {
    bool writes;
    bool counted; /* its row count is one of the destination's rows */
} effects;

static ingot_token next_meaningful(ingot_scope *scope, const char *sql)
{
    ingot_token token = ingot_next_token(scope, sql);
    while (token.kind == INGOT_TOKEN_SPACE || token.kind == INGOT_TOKEN_COMMENT) {
        token = ingot_next_token(scope, token.start + token.length);
    }
    return token;
}

static ingot_token following(ingot_scope *scope, ingot_token token)
{
    return next_meaningful(scope, token.start + token.length);
}

static bool is_word(ingot_token token, const char *word, size_t length)
{
    return token.kind == INGOT_TOKEN_WORD && token.length == length &&
           strncasecmp(token.start, word, length) == 0;
}

/* `words` are separated by spaces. */
static bool is_one_of(ingot_token token, const char *words)
{
    for (; *words != '\0'; words += strspn(words, " ")) {
        const size_t length = strcspn(words, " ");
        if (is_word(token, words, length)) {
            return true;
        }
        words += length;
    }
    return false;
}

static bool is_symbol(ingot_token token, char symbol)
{
    return token.kind == INGOT_TOKEN_SYMBOL && token.start[0] == symbol;
}

static bool spells(ingot_scope *scope, ingot_token token, const char *name)
{
    if (token.kind != INGOT_TOKEN_QUOTED_NAME) {
        return is_word(token, name, strlen(name));
    }
    const char *quoted = ingot_sql(scope, "%I", name);
    return strlen(quoted) == token.length && memcmp(quoted, token.start, token.length) == 0;
}

/* Whether the name after the keywords that open a statement is the destination's. */
static bool targets_destination(const ingot_ctx *ctx, ingot_token first)
{
    ingot_token token = following(ctx->scope, first);
    while (is_one_of(token, "into from only or replace temp temporary unlogged materialized "
                            "table view if not exists")) {
        token = following(ctx->scope, token);
    }
    while (is_symbol(following(ctx->scope, token), '.')) {
        token = following(ctx->scope, following(ctx->scope, token));
    }
    return spells(ctx->scope, token, ctx->destination->name);
}

/* The host could not keep state and data in step through a transaction that it did not open. */
static ingot_status refuse_transaction_control(ingot_scope *scope, ingot_token first, bool opens)
{
    const bool controls =
        is_one_of(first, "begin start commit abort") || (opens && is_one_of(first, "end")) ||
        (is_one_of(first, "rollback") && !is_one_of(following(scope, first), "to"));
    if (!controls) {
        return INGOT_OK;
    }
    ingot_fail(scope, "transaction_control", "a materialization cannot send %.*s itself",
               (int)first.length, first.start);
    return ingot_hint(scope, "use `with ctx.transaction():`");
}

/* Making or dropping a table other than the destination is scratch work, and publishes nothing. */
static ingot_status find_effects(const ingot_ctx *ctx, const char *sql, effects *found)
{
    static const char changes_rows[] = "insert update delete merge";
    ingot_scope *scope = ctx->scope;
    ingot_token token = next_meaningful(scope, sql);
    for (bool opens = true; token.kind != INGOT_TOKEN_END; opens = false) {
        const ingot_token first = token;
        INGOT_TRY(refuse_transaction_control(scope, first, opens));
        found->counted = is_one_of(first, changes_rows) && targets_destination(ctx, first);
        found->writes |= is_one_of(first, changes_rows) ||
                         is_one_of(first, "truncate copy call do refresh") ||
                         (is_one_of(first, "create alter drop") && targets_destination(ctx, first));
        for (; token.kind != INGOT_TOKEN_END && !is_symbol(token, ';');
             token = following(scope, token)) {
            found->writes |= is_one_of(first, "with") && is_one_of(token, changes_rows);
        }
        while (is_symbol(token, ';')) {
            token = following(scope, token);
        }
    }
    return INGOT_OK;
}

ingot_status request_execute(request *call)
{
    ingot_ctx *ctx = call->ctx;
    const char *sql = ingot_get_text(call->arguments, "sql", "");
    const ingot_names parameters = ingot_get_names(ctx->scope, call->arguments, "parameters");
    effects found = {0};
    INGOT_TRY(find_effects(ctx, sql, &found));

    call->rows =
        ingot_queue_query(ctx->adapter, sql, &parameters, parameters.count == 0 ? INGOT_SCRIPT : 0);
    INGOT_TRY(ingot_flush(ctx->adapter));
    if (found.writes && !ingot_get_boolean(call->arguments, "scratch", false)) {
        ingot_mark_written(ctx);
    }
    if (found.counted && call->rows->affected >= 0) {
        ingot_count_rows(ctx, call->rows->affected);
    }
    return INGOT_OK;
}
