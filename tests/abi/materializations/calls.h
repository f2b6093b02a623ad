/*
 * Materializations of ABI 1.0 that between them call every service, with structs of their own.
 * Their queries have the columns `id`, `step` and `label`.
 *
 * The macros below give a function of one of the tables, and report in the model's result that it
 * was called. The test compares those reports with the frozen headers.
 */
#pragma once

#include "shorten.h"

static inline void note_call(ingot_ctx *ctx, const char *function)
{
    ingot_report_text(ctx, function, "called");
}

#define FUNCTION_OF(type, table, name) (note_call(ctx, #type "." #name), (table)->name)
#define TOOLKIT(name) FUNCTION_OF(ingot_toolkit, ctx->scope->toolkit, name)
#define CONNECTION(name) FUNCTION_OF(ingot_connection_services, ctx->adapter->services, name)
#define CTX(name) FUNCTION_OF(ingot_ctx, ctx, name)
#define SERVICE(name) FUNCTION_OF(ingot_services, ctx->services, name)
#define WRITES(name) FUNCTION_OF(ingot_write_services, ctx->writes, name)
#define CURSORS(name) FUNCTION_OF(ingot_cursor_services, ctx->cursors, name)

#define EXPECT(condition)                                                                          \
    INGOT_TRY((condition) ? INGOT_OK                                                               \
                          : ingot_fail(ctx->scope, "unexpected", "%s:%d: %s", __FILE__, __LINE__,  \
                                       #condition))

#define OWN(relation) short_relation(ctx->scope, relation)

static inline ingot_names one_name(ingot_ctx *ctx, const char *name)
{
    ingot_names names = {0};
    INGOT_PUSH(ctx->scope, names, name);
    return names;
}

/* Stages the model's query as its first table. */
static inline ingot_status create_table(ingot_ctx *ctx)
{
    const ingot_relation *staged = NULL;
    INGOT_TRY(ingot_stage(ctx, ctx->sql, &staged));
    return ingot_audit_and_promote(ctx, OWN(staged));
}

ingot_status use_toolkit(ingot_ctx *ctx);
ingot_status use_connection(ingot_ctx *ctx);

ingot_status materialize_table(ingot_ctx *ctx);
ingot_status materialize_merge(ingot_ctx *ctx);
ingot_status materialize_append(ingot_ctx *ctx);
ingot_status materialize_history(ingot_ctx *ctx);
ingot_status shape_history(ingot_ctx *ctx, ingot_columns *columns);
ingot_status materialize_batches(ingot_ctx *ctx);
ingot_status materialize_by_adapter(ingot_ctx *ctx);
