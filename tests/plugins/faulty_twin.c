/* Offers a name that a built-in has. */
#include <ingot/plugin.h>

static ingot_status materialize(ingot_ctx *ctx)
{
    return ingot_fail(ctx->scope, "twin", "the wrong \"table\" was chosen");
}

static const ingot_materialization twin = {
    .size = sizeof twin, .name = "table", .summary = "A twin.", .materialize = materialize};

static const ingot_materialization *const materializations[] = {&twin, NULL};

INGOT_PLUGIN(.name = "faulty_twin", .materializations = materializations)
