/* Runs a user's own SQL, and tells the host what it did to the destination. */
#include "request.h"

#include <ingot/tokens.h>

typedef struct effects {
    bool writes;  /* what others can see */
    bool edits;   /* it changes rows somewhere, if only in a staged table */
    bool counted; /* its row count is one of the destination's rows */
} effects;

/* The name after the keywords that open a statement, as it is written. */
static const char *find_target(const ingot_ctx *ctx, ingot_scanner at, bool *is_destination)
{
    ingot_advance(&at);
    ingot_skip_any(&at, "into from only or replace temp temporary unlogged materialized table "
                        "view if not exists");
    const char *start = at.token.start;
    const ingot_token schema = ingot_skip_qualifiers(&at);
    *is_destination =
        (schema.kind == INGOT_TOKEN_END || ingot_token_spells(schema, ctx->destination->schema)) &&
        ingot_token_spells(at.token, ctx->destination->name);
    return ingot_copy_bytes(ctx->scope, start, (size_t)(ingot_token_end(at.token) - start));
}

/* The host could not keep state and data in step through a transaction that it did not open. */
static ingot_status refuse_transaction_control(const ingot_scanner *at, bool in_body)
{
    const bool controls = ingot_at(at, "begin start commit abort") ||
                          (!in_body && ingot_at(at, "end")) ||
                          (ingot_at(at, "rollback") && !ingot_token_in(ingot_peek(at), "to"));
    if (!controls) {
        return INGOT_OK;
    }
    ingot_fail(at->scope, "transaction_control", "a materialization cannot send %s itself",
               ingot_token_text(at->scope, at->token));
    return ingot_hint(at->scope, "use `with ctx.transaction():`");
}

/* Filling a staged table, or making or dropping any but the destination, publishes nothing. */
static ingot_status find_effects(const request *call, const char *sql, effects *found)
{
    static const char changes_rows[] = "insert update delete merge";
    ingot_scope *scope = call->ctx->scope;
    bool in_body = false; /* of a function, after BEGIN ATOMIC, where END commits nothing */
    for (ingot_scanner at = ingot_scan(scope, sql); ingot_scanning(&at); ingot_skip_any(&at, ";")) {
        const ingot_token verb = at.token;
        INGOT_TRY(refuse_transaction_control(&at, in_body));
        bool is_destination = false;
        const char *target = find_target(call->ctx, at, &is_destination);
        const bool is_staged = ingot_map_get(scope, call->staged->by_name, target) != NULL;
        bool edits = ingot_at(&at, changes_rows) || ingot_at(&at, "truncate copy call do refresh");
        if (ingot_at(&at, "with")) {
            edits = ingot_finish_statement(&at, changes_rows);
        } else {
            in_body |= ingot_finish_statement(&at, "atomic") && ingot_token_in(verb, "create");
            in_body &= !ingot_token_in(verb, "end");
        }
        found->edits |= edits;
        found->writes |=
            (edits && !is_staged) || (is_destination && ingot_token_in(verb, "create alter drop"));
        found->counted = is_destination && ingot_token_in(verb, changes_rows);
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
