/* Crashes with the destination emptied, in a transaction that is still open. */
#include <ingot/plugin.h>
#include <signal.h>

static ingot_status materialize(ingot_ctx *ctx)
{
    INGOT_TRY(ingot_begin(ctx, 0));
    INGOT_TRY(ingot_execute(ctx->adapter,
                            ingot_sql(ctx->scope, "DELETE FROM %s", ctx->destination->sql)));
    raise(SIGSEGV);
    return ingot_commit(ctx);
}

static const ingot_materialization crashing = {
    .size = sizeof crashing, .name = "crashing", .summary = "Crashes.", .materialize = materialize};

static const ingot_materialization *const materializations[] = {&crashing, NULL};

INGOT_PLUGIN(.name = "faulty_crash", .materializations = materializations)
