#include "calls.h"

static int32_t twice(int32_t number)
{
    return 2 * number;
}

static const ingot_native_function twice_function = {
    .size = sizeof twice_function,
    .name = "twice",
    .signature = "(int32) -> int32",
    .address = (void (*)(void))twice,
};

static const ingot_native_function *const functions[] = {&twice_function, NULL};

static const ingot_option options[] = {
    INGOT_OPTION("reader", INGOT_OPTION_TEXT, .help = "A role that may read the table."),
    INGOT_OPTION("least", INGOT_OPTION_INTEGER, .help = "The least id to keep.", .fallback = "2"),
    INGOT_END_OF_OPTIONS,
};

static ingot_status validate(ingot_definition *definition)
{
    definition->traits |= INGOT_TAKES_PLACEHOLDERS;
    return INGOT_OK;
}

#define MATERIALIZATION(word, ...)                                                                 \
    &(const ingot_materialization)                                                                 \
    {                                                                                              \
        .size = sizeof(ingot_materialization), .name = (word), .summary = "For tests.",            \
        .options = options, .needs = INGOT_CAN_QUERY, __VA_ARGS__                                  \
    }

static const ingot_materialization *const materializations[] = {
    MATERIALIZATION("old_table", .materialize = materialize_table, .validate = validate,
                    .plan = ingot_plan_replacement),
    MATERIALIZATION("old_merge", .materialize = materialize_merge),
    MATERIALIZATION("old_append", .materialize = materialize_append),
    MATERIALIZATION("old_history", .materialize = materialize_history, .shape = shape_history,
                    .traits = INGOT_KEEPS_HISTORY),
    MATERIALIZATION("old_batches", .materialize = materialize_batches,
                    .traits = INGOT_TAKES_CURSOR),
    MATERIALIZATION("old_by_adapter", .materialize = materialize_by_adapter),
    NULL,
};

INGOT_PLUGIN(.name = "old_materializations", .materializations = materializations,
             .functions = functions)
