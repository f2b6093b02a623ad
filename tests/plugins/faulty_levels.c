/* Ends, from inside a step, the transaction that the host opened around it. */
#include <ingot/plugin.h>

static ingot_status give_up(ingot_ctx *ctx, void *argument)
{
    (void)argument;
    ingot_rollback(ctx);
    return INGOT_OK;
}

static ingot_status materialize(ingot_ctx *ctx)
{
    return ingot_transact(ctx, INGOT_PUBLISH, give_up, NULL);
}

static const ingot_materialization unbalanced = {.size = sizeof unbalanced,
                                                 .name = "unbalanced",
                                                 .summary = "Rolls back once too often.",
                                                 .materialize = materialize};

static const ingot_materialization *const materializations[] = {&unbalanced, NULL};

INGOT_PLUGIN(.name = "faulty_levels", .materializations = materializations)
