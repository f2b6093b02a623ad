/* Runs a user's own SQL, and tells the host what it did to the destination. */
#include "request.h"

typedef struct effects {
    bool writes;  /* what others can see */
    bool edits;   /* it changes rows somewhere, if only in a staged table */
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

/* The name after the keywords that open a statement, as it is written. */
static const char *find_target(const ingot_ctx *ctx, ingot_token first, bool *is_destination)
{
    ingot_scope *scope = ctx->scope;
    ingot_token start = following(scope, first);
    while (is_one_of(start, "into from only or replace temp temporary unlogged materialized "
                            "table view if not exists")) {
        start = following(scope, start);
    }
    ingot_token last = start;
    bool in_schema = true;
    while (is_symbol(following(scope, last), '.')) {
        in_schema = spells(scope, last, ctx->destination->schema);
        last = following(scope, following(scope, last));
    }
    *is_destination = in_schema && spells(scope, last, ctx->destination->name);
    return ingot_copy_bytes(scope, start.start, (size_t)(last.start - start.start) + last.length);
}

/* The host could not keep state and data in step through a transaction that it did not open. */
static ingot_status refuse_transaction_control(ingot_scope *scope, ingot_token first, bool in_body)
{
    const bool controls =
        is_one_of(first, "begin start commit abort") || (!in_body && is_one_of(first, "end")) ||
        (is_one_of(first, "rollback") && !is_one_of(following(scope, first), "to"));
    if (!controls) {
        return INGOT_OK;
    }
    ingot_fail(scope, "transaction_control", "a materialization cannot send %.*s itself",
               (int)first.length, first.start);
    return ingot_hint(scope, "use `with ctx.transaction():`");
}

/* Filling a staged table, or making or dropping any but the destination, publishes nothing. */
static ingot_status find_effects(const request *call, const char *sql, effects *found)
{
    static const char changes_rows[] = "insert update delete merge";
    ingot_scope *scope = call->ctx->scope;
    ingot_token token = next_meaningful(scope, sql);
    bool in_body = false; /* of a function, after BEGIN ATOMIC, where END commits nothing */
    while (token.kind != INGOT_TOKEN_END) {
        const ingot_token first = token;
        INGOT_TRY(refuse_transaction_control(scope, first, in_body));
        in_body &= !is_one_of(first, "end");
        bool edits =
            is_one_of(first, changes_rows) || is_one_of(first, "truncate copy call do refresh");
        for (; token.kind != INGOT_TOKEN_END && !is_symbol(token, ';');
             token = following(scope, token)) {
            edits |= is_one_of(first, "with") && is_one_of(token, changes_rows);
            in_body |= is_one_of(first, "create") && is_one_of(token, "atomic");
        }
        bool is_destination = false;
        const char *target = find_target(call->ctx, first, &is_destination);
        const bool is_staged = ingot_map_get(scope, call->staged->by_name, target) != NULL;
        found->edits |= edits;
        found->writes |=
            (edits && !is_staged) || (is_destination && is_one_of(first, "create alter drop"));
        found->counted = is_destination && is_one_of(first, changes_rows);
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
    INGOT_TRY(find_effects(call, sql, &found));
    INGOT_TRY(ingot_run_sql(ctx, sql, &parameters, &call->rows));
    call->staged->edited |= found.edits;
    if (found.writes) {
        ingot_mark_written(ctx);
    }
    if (found.counted && call->rows->affected >= 0) {
        ingot_count_rows(ctx, call->rows->affected);
    }
    return INGOT_OK;
}
