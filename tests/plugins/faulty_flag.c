/* Declares a flag that the program has already. */
#include <ingot/plugin.h>

static ingot_status materialize(ingot_ctx *ctx)
{
    return ingot_fail(ctx->scope, "loaded", "the plugin was accepted");
}

static const ingot_flag flags[] = {
    INGOT_FLAG("adopt", INGOT_FLAG_SWITCH, .traits = INGOT_FOR_BUILD), INGOT_END_OF_FLAGS};

static const ingot_materialization greedy = {
    .size = sizeof greedy, .name = "greedy", .materialize = materialize, .flags = flags};

static const ingot_materialization *const materializations[] = {&greedy, NULL};

INGOT_PLUGIN(.name = "faulty_flag", .materializations = materializations)
