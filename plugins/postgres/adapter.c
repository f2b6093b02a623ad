/* postgres: the adapter for PostgreSQL, directly or behind PgBouncer, with or without Citus. */
#include "session.h"

static const ingot_adapter postgres = {
    .size = sizeof postgres,
    .name = "postgres",
    .summary = "PostgreSQL 15 and later, with or without Citus.",
    .dialect = "postgres",
    .default_schema = "public",
    .name_limit = POSTGRES_NAME_LIMIT,
    .capabilities = INGOT_CAN_QUERY | INGOT_CAN_SAVEPOINT | INGOT_CAN_GRANT | INGOT_CAN_INDEX |
                    INGOT_CAN_INDEX_PARTLY | INGOT_CAN_UPDATE | INGOT_CAN_NATIVE_VIEW,
};

static const ingot_adapter *const adapters[] = {&postgres, NULL};

INGOT_PLUGIN(.name = "postgres", .version = INGOT_VERSION, .adapters = adapters)
