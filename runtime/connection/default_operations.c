#include "connection/default_operations.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static ingot_status prepare(ingot_connection *connection, ingot_publication *publication)
{
    return INGOT_OK;
}

static ingot_status needs_rebuild(ingot_connection *connection, const ingot_staging *staging,
                                  const char **reason)
{
    *reason = NULL;
    return INGOT_OK;
}

static ingot_status may_discard(ingot_connection *connection, const ingot_relation *working,
                                bool *allowed)
{
    *allowed = true;
    return INGOT_OK;
}

static ingot_status foresee_usage(ingot_connection *connection, const char *schema,
                                  const char *role, bool *granted)
{
    *granted = false;
    return INGOT_OK;
}

static ingot_status list_indirect_writers(ingot_connection *connection, const ingot_relation *table,
                                          ingot_names *functions, ingot_names *tables)
{
    return INGOT_OK;
}

// NOLINTEND(misc-unused-parameters)

#define DEFAULT(name) engine->name = engine->name != NULL ? engine->name : (name)

void default_operations_install(ingot_adapter *engine)
{
    DEFAULT(prepare);
    DEFAULT(needs_rebuild);
    DEFAULT(may_discard);
    DEFAULT(foresee_usage);
    DEFAULT(list_indirect_writers);
}
