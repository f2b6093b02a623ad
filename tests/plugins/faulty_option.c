/* Declares an option by hand, without the `size` that leads to the next. */
#include <ingot/plugin.h>

static ingot_status materialize(ingot_ctx *ctx)
{
    return ingot_fail(ctx->scope, "loaded", "the plugin was accepted");
}

static const ingot_option options[] = {{.name = "colour"}, INGOT_END_OF_OPTIONS};

static const ingot_materialization sloppy = {
    .size = sizeof sloppy, .name = "sloppy", .options = options, .materialize = materialize};

static const ingot_materialization *const materializations[] = {&sloppy, NULL};

INGOT_PLUGIN(.name = "faulty_option", .materializations = materializations)
