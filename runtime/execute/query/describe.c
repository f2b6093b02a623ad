#include "execute/query/describe.h"

#include "base/full_size.h"
#include "base/text.h"
#include "checks/contract.h"
#include "checks/sizing.h"
#include "execute/query/render.h"

static ingot_status define_functions(job *self, const node *user, ingot_connection *connection)
{
    for (size_t i = 0; i < user->parents.count; i++) {
        const node *parent = user->parents.items[i];
        if (parent->kind == NODE_FUNCTION || node_is_inlined(parent)) {
            INGOT_TRY(define_functions(self, parent, connection));
        }
        if (parent->kind == NODE_FUNCTION && parent->endpoint == self->node->engine) {
            ingot_function function;
            INGOT_TRY(render_function(self, parent, connection, &function));
            function.is_trial = true;
            INGOT_TRY(connection->engine->ensure_schema(connection, parent->relation->schema));
            INGOT_TRY(connection->engine->define_function(connection, &function));
        }
    }
    return INGOT_OK;
}

static bool calls_functions(const node *user)
{
    for (size_t i = 0; i < user->parents.count; i++) {
        const node *parent = user->parents.items[i];
        if (parent->kind == NODE_FUNCTION || (node_is_inlined(parent) && calls_functions(parent))) {
            return true;
        }
    }
    return false;
}

ingot_status describe_query(job *self, ingot_connection *connection, const char *sql,
                            ingot_columns *columns)
{
    *columns = (ingot_columns){0};
    if (!self->ctx.planning || self->has_functions || connection != self->ctx.query_adapter ||
        !calls_functions(self->node)) {
        return job_locate(self, connection->engine->describe(connection, sql, columns));
    }
    /* The project's functions may not exist yet, so they are made for the moment. */
    INGOT_TRY(ingot_connection_begin(connection, INGOT_TRANSIENT));
    self->has_functions = true;
    ingot_status status = define_functions(self, self->node, connection);
    self->has_functions = false;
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

static bool has_cursor_bounds(const sql_template *query)
{
    for (size_t i = 0; i < query->holes.count; i++) {
        const hole_kind kind = query->holes.items[i].kind;
        if (kind == HOLE_CURSOR_START || kind == HOLE_CURSOR_END) {
            return true;
        }
    }
    return false;
}

/* A run gives the bounds the cursor's own type, which is not known before the query binds. */
ingot_status describe_own_query(job *self, ingot_columns *columns)
{
    ingot_scope *scope = self->ctx.scope;
    const node *model = self->node;
    const char *candidates = !has_cursor_bounds(model->query)                    ? "TIMESTAMP"
                             : ingot_is(model->header, "cursor_type", "integer") ? "BIGINT INTEGER"
                             : ingot_is(model->header, "cursor_type", "timestamp")
                                 ? "TIMESTAMP DATE"
                                 : "TIMESTAMP DATE BIGINT INTEGER";
    const ingot_names types = text_split(scope, candidates, ' ');
    ingot_error *first = NULL;
    ingot_status status = INGOT_FAILED;
    for (size_t i = 0; i < types.count && status == INGOT_FAILED; i++) {
        const char *sql = NULL;
        INGOT_TRY(render_for_binding(self, types.items[i], &sql));
        status = describe_query(self, self->ctx.query_adapter, sql, columns);
        first = first != NULL ? first : scope->error;
    }
    if (status == INGOT_OK || status == INGOT_FAILED) {
        scope->error = status == INGOT_OK ? NULL : first;
    }
    return status;
}

static ingot_status resolve_type(job *self, ingot_connection *connection, const endpoint *where,
                                 ingot_column *column)
{
    ingot_scope *scope = self->ctx.scope;
    const char *key = ingot_format(scope, "type %zu %s", where->index, column->type);
    if (shared_recall(self->run, key) == NULL) {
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
        shared_remember(self->run, key, &described);
    }
    const ingot_column *resolved = shared_recall(self->run, key)->items[0];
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

bool check_declared_names(job *self, const ingot_columns *actual, diagnostics *found)
{
    ingot_scope *scope = self->ctx.scope;
    const ingot_columns *declared = &self->node->columns;
    bool lacks = false;
    for (size_t i = 0; i < declared->count; i++) {
        lacks |= ingot_find_column(actual, declared->items[i]->name) == NULL;
    }
    ingot_columns known = {actual->items, actual->count, 0};
    ingot_columns shaped = known;
    if (lacks && !diagnostics_collect(found, scope, describe_shape(self, &shaped))) {
        return false;
    }
    for (size_t i = actual->count; i < shaped.count; i++) {
        if (ingot_find_column(declared, shaped.items[i]->name) != NULL) {
            INGOT_PUSH(scope, known, shaped.items[i]);
        }
    }
    return contract_check_names(scope, self->node, &known, found);
}

/* A NUMERIC that is sized to its values has the size that it has in `present`, until they grow. */
static void inherit_sizes(ingot_scope *scope, const node *model, const ingot_columns *present,
                          ingot_columns *declared)
{
    for (size_t i = 0; i < declared->count; i++) {
        const ingot_column *resolved = declared->items[i];
        const ingot_column *stored = ingot_find_column(present, resolved->name);
        if (stored != NULL && sizing_applies(model->columns.items[i], resolved) &&
            stored->family == resolved->family &&
            stored->element_family == resolved->element_family) {
            ingot_column *sized = INGOT_CLONE(scope, ingot_column, resolved);
            sized->type = sized->base_type = stored->type;
            declared->items[i] = sized;
        }
    }
}

ingot_status apply_contract(job *self, const ingot_columns *actual, bool as_view,
                            diagnostics *found, ingot_columns *stored)
{
    ingot_scope *scope = self->ctx.scope;
    const node *model = self->node;
    ingot_columns declared = {0};
    INGOT_TRY(resolve_types(self, self->ctx.adapter, model->endpoint, &model->columns, &declared));
    const ingot_relation *existing = self->ctx.existing;
    if (as_view || existing != NULL) {
        inherit_sizes(scope, model, as_view ? actual : &existing->columns, &declared);
    }
    check_declared_names(self, actual, found);
    if (as_view) {
        contract_check_types(scope, model, &declared, actual, found);
    }
    *stored = as_view ? *actual : contract_apply(scope, &declared, actual);
    return INGOT_OK;
}

ingot_status describe_model(ingot_ctx *ctx, const char *sql, ingot_columns *columns)
{
    job *self = job_of(ctx);
    ingot_columns actual = {0};
    diagnostics found = {0};
    if (self->node->kind != NODE_MODEL && (sql == NULL || sql == ctx->sql)) {
        return ingot_fail(ctx->scope, "plugin_error", "\"%s\" has no query", ctx->model);
    }
    INGOT_TRY(sql == NULL || sql == ctx->sql
                  ? describe_own_query(self, &actual)
                  : describe_query(self, ctx->query_adapter, sql, &actual));
    INGOT_TRY(apply_contract(self, &actual, (self->node->traits & INGOT_MAKES_VIEW) != 0, &found,
                             columns));
    return found.errors.count > 0 ? job_fail_with(self, &found) : INGOT_OK;
}

ingot_status describe_shape(job *self, ingot_columns *columns)
{
    const ingot_materialization *policy = self->node->materialization;
    const ingot_status status =
        policy != NULL && policy->shape != NULL ? policy->shape(&self->ctx, columns) : INGOT_OK;
    FULL_SIZE_ITEMS(self->ctx.scope, columns);
    if (status != INGOT_OK && self->ctx.scope->error == NULL) {
        return ingot_fail(self->ctx.scope, "plugin_error",
                          "materialization \"%s\" refused the columns without saying why",
                          policy->name);
    }
    return status;
}

ingot_status describe_findings(ingot_ctx *ctx, const ingot_relation *table,
                               ingot_findings *findings)
{
    ingot_columns incoming = {0};
    INGOT_TRY(describe_model(ctx, NULL, &incoming));
    INGOT_TRY(describe_shape(job_of(ctx), &incoming));
    *findings = columns_compare(ctx->scope, &incoming, &table->columns);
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
