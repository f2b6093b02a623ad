#include "execute/query/inspect.h"

static ingot_status define_trial_functions(const job *self, ingot_connection *connection)
{
    for (size_t i = 0; i < self->trial_functions.count; i++) {
        const ingot_function *function = &self->trial_functions.items[i];
        INGOT_TRY(connection->engine->ensure_schema(connection, function->name->schema));
        INGOT_TRY(connection->engine->define_function(connection, function));
    }
    return INGOT_OK;
}

ingot_status describe_query(job *self, ingot_connection *connection, const char *sql,
                            ingot_columns *columns)
{
    *columns = (ingot_columns){0};
    if (self->trial_functions.count == 0 || connection != self->ctx.query_adapter) {
        return job_locate(self, connection->engine->describe(connection, sql, columns));
    }
    INGOT_TRY(ingot_connection_begin(connection, INGOT_TRANSIENT));
    ingot_status status = define_trial_functions(self, connection);
    if (status == INGOT_OK) {
        status = connection->engine->describe(connection, sql, columns);
    }
    ingot_connection_rollback(connection);
    return job_locate(self, status);
}

ingot_status describe_relation(job *self, ingot_connection *connection, const char *from,
                               ingot_columns *columns)
{
    return describe_query(self, connection,
                          ingot_sql(self->ctx.scope, "SELECT * FROM %s AS described", from),
                          columns);
}

static ingot_status resolve_type(job *self, ingot_connection *connection, const endpoint *where,
                                 ingot_column *column)
{
    ingot_scope *scope = self->ctx.scope;
    const char *key = ingot_format(scope, "%zu %s", where->index, column->type);
    const ingot_columns *known = shared_map_find(self->run->resolved_types, key);
    if (known == NULL) {
        ingot_columns described = {0};
        const ingot_status status = connection->engine->describe(
            connection, ingot_sql(scope, "SELECT CAST(NULL AS %s) AS value", column->type),
            &described);
        if (status == INGOT_FAILED || (status == INGOT_OK && described.count != 1)) {
            const char *cause = status == INGOT_FAILED ? scope->error->message : NULL;
            ingot_fail_at(scope, column->place, "unknown_type",
                          "type \"%s\" of column \"%s\" is not valid", column->type, column->name);
            ingot_set_detail(scope, cause);
            return ingot_hint(scope, "write it as a CAST on this engine would take it");
        }
        INGOT_TRY(status);
        known = remember_columns(self->run->resolved_types, key, &described);
    }
    const ingot_column *resolved = known->items[0];
    column->type = resolved->type;
    column->family = resolved->family;
    column->element_family = resolved->element_family;
    column->lacks_equality = resolved->lacks_equality;
    column->base_type = resolved->base_type;
    column->equality = resolved->equality;
    return INGOT_OK;
}

ingot_status resolve_types(job *self, ingot_connection *connection, const endpoint *where,
                           const ingot_columns *declared, ingot_columns *resolved)
{
    *resolved = (ingot_columns){0};
    for (size_t i = 0; i < declared->count; i++) {
        ingot_column *column = INGOT_CLONE(self->ctx.scope, ingot_column, declared->items[i]);
        if (column->type != NULL) {
            INGOT_TRY(resolve_type(self, connection, where, column));
        }
        INGOT_PUSH(self->ctx.scope, *resolved, column);
    }
    return INGOT_OK;
}

ingot_status inspect_relation(ingot_ctx *ctx, const ingot_relation *named,
                              const ingot_relation **inspected)
{
    ingot_connection *connection = ctx->adapter;
    ingot_relation *relation = NULL;
    if (named->kind == INGOT_QUERY || (named->schema == NULL && named->name != NULL)) {
        *inspected = relation = INGOT_CLONE(ctx->scope, ingot_relation, named);
        relation->kind = named->kind == INGOT_QUERY ? INGOT_QUERY : INGOT_TABLE;
        return describe_relation(job_of(ctx), connection, named->sql, &relation->columns);
    }
    if (named->name == NULL) {
        INGOT_TRY(connection->engine->resolve(connection, named->sql, &relation));
        *inspected = relation;
        return INGOT_OK;
    }
    *inspected = relation = ingot_new_relation(ctx->scope, named->schema, named->name);
    return connection->engine->inspect(connection, &(ingot_relations){&relation, 1, 0});
}
