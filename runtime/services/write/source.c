#include "services/write/source.h"

#include <ingot/tokens.h>

#include "execute/query/evolution.h"
#include "sql/lexer.h"

/* Whether staging does anything to the rows but store them. */
static bool staging_matters(const ingot_ctx *ctx)
{
    bool matters = ctx->query_adapter != ctx->adapter || ctx->expectations.count > 0;
    for (size_t i = 0; i < ctx->declared_columns.count; i++) {
        const ingot_column *declared = ctx->declared_columns.items[i];
        matters |= declared->type != NULL || declared->not_null;
    }
    return matters;
}

static ingot_status use_query(ingot_ctx *ctx, const char *sql, const ingot_relation **source)
{
    ingot_relation *query = evolution_query(ctx->scope, lexer_strip_semicolon(ctx->scope, sql), -1);
    *source = query;
    return ingot_describe(ctx, sql, &query->columns);
}

ingot_status write_source_to_append(ingot_ctx *ctx, const char *sql, bool audit,
                                    const ingot_relation **source)
{
    if (!staging_matters(ctx) && !(audit && ctx->audited)) {
        return use_query(ctx, sql, source);
    }
    INGOT_TRY(ingot_stage_as(ctx, sql, INGOT_DELTA, source));
    return audit ? ingot_audit_delta(ctx, *source) : INGOT_OK;
}

/* The adapter's own header keys say how a table is laid out, and a delta is laid out to match. */
static bool chooses_storage(const ingot_ctx *ctx)
{
    const ingot_option *option = ctx->adapter->engine->header_options;
    for (; option != NULL && option->name != NULL; option++) {
        const ingot_value *chosen = ingot_get(ctx->options, option->name);
        if (chosen != NULL && !ingot_equal(chosen->text, option->fallback)) {
            return true;
        }
    }
    return false;
}

/* Whether the query only picks columns and rows. A call could be slow or volatile, and a join, a
 * subquery or a grouping would be worked out on every read. */
static bool only_picks(ingot_scope *scope, const char *sql)
{
    static const char costly[] =
        "( join group distinct order limit fetch union except intersect tablesample";
    bool past_from = false;
    for (ingot_scanner at = ingot_scan(scope, sql); ingot_scanning(&at); ingot_advance(&at)) {
        past_from |= ingot_at(&at, "from");
        if (ingot_at(&at, costly) || (past_from && ingot_at(&at, ","))) {
            return false;
        }
    }
    return true;
}

/* Finds whether the relation is an ordinary table. A view may be costly to read, and a table with a
 * special layout may not be joinable without a copy. */
static ingot_status is_plain_table(ingot_ctx *ctx, const ingot_relation *named, bool *plain)
{
    const ingot_adapter *engine = ctx->adapter->engine;
    ingot_staging no_keys = {.size = sizeof no_keys};
    const char *special = NULL;
    INGOT_TRY(ingot_inspect(ctx, named, &no_keys.destination));
    if (no_keys.destination->kind == INGOT_TABLE) {
        INGOT_TRY(engine->needs_rebuild(ctx->adapter, &no_keys, &special));
    }
    *plain = no_keys.destination->kind == INGOT_TABLE && special == NULL;
    return INGOT_OK;
}

ingot_status write_source_to_compare(ingot_ctx *ctx, const ingot_relation **source)
{
    /* Reading a table again costs less than copying it. */
    bool in_place = false;
    if (ctx->inputs.count == 1 && !staging_matters(ctx) && !chooses_storage(ctx) &&
        only_picks(ctx->scope, ctx->sql)) {
        INGOT_TRY(is_plain_table(ctx, ctx->inputs.items[0]->relation, &in_place));
    }
    return in_place ? use_query(ctx, ctx->sql, source)
                    : ingot_stage_as(ctx, ctx->sql, INGOT_DELTA, source);
}
