#include "tasks/check.h"

#include "checks/attachments.h"
#include "checks/contract.h"
#include "checks/rules.h"
#include "execute/gate/audit.h"
#include "execute/publish/seeds.h"
#include "execute/query/describe.h"

/* A source that a loader has yet to fill is known only by its declaration. */
static ingot_status describe_source(job *self, ingot_columns *columns)
{
    ingot_ctx *ctx = &self->ctx;
    const node *source = self->node;
    const ingot_relation *stored = NULL;
    if (source->materialization != NULL) {
        INGOT_TRY(ingot_inspect(ctx, ctx->destination, &stored));
    }
    if (stored != NULL && stored->kind == INGOT_ABSENT) {
        if (source->columns.count == 0) {
            ingot_fail(ctx->scope, "missing_relation",
                       "the columns of source \"%s\" are unknown until its loader has run",
                       source->name);
            return ingot_hint(ctx->scope, "declare its `columns`, or build it once");
        }
        return resolve_types(self, ctx->adapter, source->endpoint, &source->columns, columns);
    }
    render_request request = audit_request(self, NULL);
    const char *from = NULL;
    request.binding = true;
    INGOT_TRY(render_input(self, source, &request, &from));
    return describe_relation(self, ctx->adapter, from, columns);
}

/* Finds the conversions that the engine would refuse whatever the rows, such as a date to a UUID.
 */
static ingot_status check_conversions(job *self, const ingot_columns *actual, diagnostics *found)
{
    ingot_scope *scope = self->ctx.scope;
    const ingot_column **declared = contract_match(scope, &self->node->columns, actual);
    for (size_t i = 0; self->ctx.query_adapter == self->ctx.adapter && i < actual->count; i++) {
        const ingot_column *column = actual->items[i];
        if (declared[i] == NULL || declared[i]->type == NULL) {
            continue;
        }
        const char *cast = ingot_sql(scope, "SELECT CAST(CAST(NULL AS %s) AS %s) AS value",
                                     column->type, declared[i]->type);
        ingot_columns ignored = {0};
        const char *key = ingot_format(scope, "%zu %s", self->node->endpoint->index, cast);
        if (shared_map_find(self->run->valid_casts, key) != NULL) {
            continue;
        }
        const ingot_status status =
            self->ctx.adapter->engine->describe(self->ctx.adapter, cast, &ignored);
        if (status != INGOT_FAILED) {
            INGOT_TRY(status);
            shared_map_add(self->run->valid_casts, key);
            continue;
        }
        ingot_fail_at(scope, declared[i]->place, "contract_violation",
                      "column \"%s\" of \"%s\" is %s, which cannot become %s", column->name,
                      self->node->name, column->type, declared[i]->type);
        diagnostics_collect(found, scope,
                            ingot_hint(scope, "convert it in the query, or declare another type"));
    }
    return INGOT_OK;
}

static ingot_status find_model_columns(job *self, diagnostics *found, ingot_columns *columns)
{
    const bool as_view = (self->node->traits & INGOT_MAKES_VIEW) != 0;
    ingot_columns actual = {0};
    INGOT_TRY(describe_own_query(self, &actual));
    for (size_t i = 0; i < actual.count; i++) {
        if (ingot_find_column(&actual, actual.items[i]->name) != actual.items[i]) {
            ingot_fail(self->ctx.scope, "duplicate_column", "\"%s\" has two columns named \"%s\"",
                       self->node->name, actual.items[i]->name);
            return ingot_hint(self->ctx.scope, "give one of them another name with AS");
        }
    }
    INGOT_TRY(apply_contract(self, &actual, as_view, found, columns));
    if (!as_view) {
        INGOT_TRY(check_conversions(self, &actual, found));
    }
    if (self->ctx.query_adapter->engine != self->ctx.adapter->engine) {
        INGOT_TRY(describe_relation(self, self->ctx.adapter,
                                    render_empty(self->ctx.scope, columns, true), columns));
    }
    diagnostics_collect(found, self->ctx.scope, describe_shape(self, columns));
    return INGOT_OK;
}

ingot_status check_shape(job *self, diagnostics *found, ingot_columns *columns)
{
    *columns = (ingot_columns){0};
    switch (self->node->kind) {
    case NODE_MODEL:
        INGOT_TRY(find_model_columns(self, found, columns));
        break;
    case NODE_SEED:
        INGOT_TRY(describe_seed(self, columns));
        break;
    case NODE_SOURCE:
        INGOT_TRY(describe_source(self, columns));
        break;
    case NODE_FUNCTION:
        break;
    }
    self->run->shapes[self->node->index] = columns_copy(self->results, columns);
    return INGOT_OK;
}

static ingot_status bind_audit(job *self, const audit *which, const render_request *request)
{
    audit_probe probe;
    ingot_columns ignored = {0};
    INGOT_TRY(audit_make_probe(self, self->node, which, request, &probe));
    return describe_query(self, request->connection, probe.query, &ignored);
}

void bind_checks(job *self, const ingot_columns *columns, bool with_audits, diagnostics *found)
{
    ingot_scope *scope = self->ctx.scope;
    const node *model = self->node;
    const bool names_hold = found->errors.count == 0;

    render_request request = audit_request(self, render_empty(scope, columns, false));
    request.binding = true;
    request.columns = columns;
    for (size_t i = 0; with_audits && i < model->audits.count; i++) {
        const audit *which = model->audits.items[i];
        /* A deferred audit reads nodes that have not been bound yet. */
        if (!which->deferred &&
            (which->column == NULL || ingot_find_column(columns, which->column) != NULL)) {
            diagnostics_collect(
                found, scope, error_locate(scope, bind_audit(self, which, &request), which->place));
        }
    }
    ingot_expectations rules = {0};
    if (names_hold && model->expectations.count > 0 &&
        diagnostics_collect(found, scope, render_expectations(self, model, &request, &rules))) {
        const char *scan = rules_scan(scope, model, &rules, columns, request.subject);
        diagnostics_collect(found, scope,
                            describe_query(self, request.connection, scan, &(ingot_columns){0}));
    }
}

ingot_status check_node(job *self)
{
    ingot_scope *scope = self->ctx.scope;
    const node *model = self->node;
    diagnostics found = {0};
    ingot_columns columns = {0};
    INGOT_TRY(render_trial_functions(self));
    INGOT_TRY(check_shape(self, &found, &columns));
    bind_checks(self, &columns, true, &found);
    diagnostics_collect(&found, scope,
                        attachments_diff_indexes(scope, model, &(ingot_names){0}, &columns,
                                                 ingot_new_value(scope, INGOT_MAPPING),
                                                 &(ingot_fittings){0}));
    return job_take_errors(self, &found);
}
