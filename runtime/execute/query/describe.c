#include "execute/query/describe.h"

#include "base/full_size.h"
#include "base/text.h"
#include "checks/contract.h"
#include "checks/sizing.h"
#include "execute/query/render.h"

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

/* Tries each type that the cursor's bounds could have. A run gives them the cursor's own type,
 * which is not known before the query binds. */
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

/* Gives each NUMERIC with no declared size the size that it has in `present`. It keeps that size
 * until its values need more digits. */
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
