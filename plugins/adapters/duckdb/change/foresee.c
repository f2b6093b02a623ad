/*
 * The catalog is transactional and takes no locks. So a view with the new columns is published in
 * the destination's place, which nobody else sees, and rolled back.
 */
#include "change/foresee.h"

#include "catalog/catalog.h"
#include "catalog/definition.h"
#include "change/publish.h"
#include "session/names.h"

static bool keeps_columns(const ingot_forecast *forecast)
{
    const ingot_columns *present = &forecast->destination->columns;
    bool same = present->count == forecast->columns.count;
    for (size_t i = 0; same && i < present->count; i++) {
        same = ingot_equal(present->items[i]->name, forecast->columns.items[i]->name) &&
               ingot_equal(present->items[i]->type, forecast->columns.items[i]->type);
    }
    return same;
}

static ingot_status try_publishing(ingot_connection *connection, const ingot_forecast *forecast,
                                   ingot_dependents *found)
{
    ingot_scope *scope = connection->scope;
    ingot_publication publication = {
        .size = sizeof publication,
        .destination = forecast->destination,
        .staged = INGOT_MAKE(scope, ingot_relation, .kind = INGOT_QUERY, .query = forecast->query),
        .dependents = found};

    INGOT_TRY(ingot_connection_begin(connection, 0));
    const ingot_status status = duckdb_publish(connection, &publication);
    ingot_connection_rollback(connection);
    return status;
}

static bool is_replaced(const ingot_dependents *dependents, const ingot_relation *view)
{
    for (size_t i = 0; i < dependents->replacements.count; i++) {
        if (duckdb_same_relation(dependents->replacements.items[i], view)) {
            return true;
        }
    }
    return false;
}

ingot_status duckdb_foresee(ingot_connection *connection, const ingot_forecast *forecast)
{
    ingot_dependents *dependents = forecast->dependents;
    ingot_dependents found = {.size = sizeof found};
    duckdb_attachments attached;

    if (forecast->destination->kind == INGOT_ABSENT || forecast->columns.count == 0 ||
        dependents->drop || keeps_columns(forecast)) {
        return INGOT_OK;
    }
    /* A generated column stays, though the query does not give it. */
    INGOT_TRY(duckdb_read_attachments(connection, forecast->destination, &attached));
    const duckdb_elements elements = duckdb_read_definition(connection->scope, attached.definition);
    if (duckdb_generated_columns(connection->scope, &elements).count > 0) {
        return INGOT_OK;
    }
    const ingot_status status = try_publishing(connection, forecast, &found);
    for (size_t i = 0; i < found.unfit.count; i++) {
        if (!is_replaced(dependents, found.unfit.items[i])) {
            INGOT_PUSH(connection->scope, dependents->unfit, found.unfit.items[i]);
        }
    }
    if (dependents->unfit.count > 0 || status == INGOT_LOST || status == INGOT_CANCELLED) {
        return status;
    }
    /* Any other failure may come from the trial alone, and says nothing about the build. */
    connection->scope->error = NULL;
    return INGOT_OK;
}
