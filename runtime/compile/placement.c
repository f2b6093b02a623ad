#include "compile/placement.h"

static const char *schema_under(ingot_scope *scope, const project *loaded, const node *placed,
                                const char *own, model_schemas rule)
{
    const char *shared =
        loaded->schema != NULL ? loaded->schema : placed->endpoint->adapter->default_schema;
    if (own == NULL) {
        return shared;
    }
    /* An empty name stays, to be reported. */
    if (rule == SCHEMAS_KEEP || placed->kind == NODE_SOURCE || own[0] == '\0') {
        return own;
    }
    return rule == SCHEMAS_PREFIX ? ingot_format(scope, "%s_%s", shared, own) : shared;
}

const char *placement_schema(ingot_scope *scope, const project *loaded, const node *placed,
                             const char *own)
{
    return schema_under(scope, loaded, placed, own, loaded->model_schemas);
}

ingot_names placement_former_schemas(ingot_scope *scope, const project *loaded, const node *placed)
{
    const char *own = ingot_get_text(placed->header, "schema", NULL);
    const char *const candidates[] = {
        own != NULL ? own : loaded->former_schema,
        schema_under(scope, loaded, placed, own, SCHEMAS_PREFIX),
        schema_under(scope, loaded, placed, own, SCHEMAS_REPLACE),
    };
    ingot_names former = {0};
    for (size_t i = 0; i < INGOT_COUNT(candidates); i++) {
        if (candidates[i] != NULL && !ingot_equal(candidates[i], placed->relation->schema)) {
            INGOT_PUSH(scope, former, candidates[i]);
        }
    }
    return former;
}
