/* Fails at the step that a model's `at` names, and sets no error. */
#include <ingot/plugin.h>

static ingot_status validate(ingot_definition *model)
{
    return ingot_is(model->options, "at", "validate") ? INGOT_FAILED : INGOT_OK;
}

static ingot_status shape(ingot_ctx *ctx, ingot_columns *columns)
{
    (void)columns;
    return ingot_is(ctx->options, "at", "shape") ? INGOT_FAILED : INGOT_OK;
}

static ingot_status materialize(ingot_ctx *ctx)
{
    return ingot_is(ctx->options, "at", "materialize") ? INGOT_FAILED : INGOT_OK;
}

static const ingot_option options[] = {
    INGOT_OPTION("at", INGOT_OPTION_TEXT, .required = true),
    INGOT_END_OF_OPTIONS,
};

static const ingot_materialization silent = {.size = sizeof silent,
                                             .name = "silent",
                                             .options = options,
                                             .materialize = materialize,
                                             .validate = validate,
                                             .shape = shape};

static const ingot_materialization *const materializations[] = {&silent, NULL};

INGOT_PLUGIN(.name = "faulty_silence", .materializations = materializations)
