/* Offers an adapter that has few of the operations that it needs. */
#include <ingot/plugin.h>

static const ingot_adapter hollow = {.size = sizeof hollow,
                                     .name = "hollow",
                                     .dialect = "postgres",
                                     .capabilities = INGOT_CAN_CAPTURE};

static const ingot_adapter *const adapters[] = {&hollow, NULL};

INGOT_PLUGIN(.name = "faulty_gaps", .adapters = adapters)
