#include "execute/publish/views.h"

#include "checks/contract.h"
#include "checks/rules.h"
#include "execute/gate/audit.h"
#include "execute/gate/guard.h"
#include "execute/query/describe.h"
#include "state/ownership.h"

replacing replacing_start(job *owner, const char *rows)
{
    return (replacing){owner, rows, {.size = sizeof(ingot_dependents)}};
}

static bool is_selected_view(const node *candidate)
{
    return candidate->selected && (candidate->traits & INGOT_MAKES_VIEW) != 0;
}

static bool is_replaced(const replacing *self, const ingot_relation *view)
{
    const ingot_relations *replacements = &self->dependents.replacements;
    for (size_t i = 0; i < replacements->count; i++) {
        if (ingot_equal(replacements->items[i]->schema, view->schema) &&
            ingot_equal(replacements->items[i]->name, view->name)) {
            return true;
        }
    }
    return false;
}

/* Adds a view model's query, in brackets, to `stand_ins`, after those of the selected views that it
 * reads: they too are about to change. */
static ingot_status inline_view(replacing *self, const node *view, ingot_map *stand_ins)
{
    job *owner = self->job;
    ingot_scope *scope = owner->ctx.scope;
    for (size_t i = 0; i < view->inputs.count; i++) {
        const node *input = view->inputs.items[i];
        if (is_selected_view(input) && ingot_map_get(scope, stand_ins, input->name) == NULL) {
            INGOT_TRY(inline_view(self, input, stand_ins));
        }
    }
    render_request request = audit_request(owner, NULL);
    const char *query = NULL;
    request.stand_ins = stand_ins;
    INGOT_TRY(render_template(owner, view->query, &request, &query));
    ingot_map_put(scope, stand_ins, view->name, ingot_sql(scope, "%Q", query));
    return INGOT_OK;
}

/* Checks the view model's current SQL against its contract and its audits, as if it read the new
 * rows. */
static ingot_status vet(replacing *self, const node *view)
{
    job *owner = self->job;
    ingot_scope *scope = owner->ctx.scope;
    ingot_map *stand_ins = ingot_new_map(scope);
    ingot_map_put(scope, stand_ins, owner->node->name, self->rows);
    INGOT_TRY(inline_view(self, view, stand_ins));

    render_request request = audit_request(owner, ingot_map_get(scope, stand_ins, view->name));
    request.stand_ins = stand_ins;
    ingot_columns columns = {0};
    ingot_columns declared = {0};
    diagnostics found = {0};
    INGOT_TRY(describe_relation(owner, request.connection, request.subject, &columns));
    INGOT_TRY(resolve_types(owner, request.connection, view->endpoint, &view->columns, &declared));
    if (!contract_check_names(scope, view, &columns, &found) ||
        !contract_check_types(scope, view, &declared, &columns, &found)) {
        return job_fail_with(owner, &found);
    }
    ingot_expectations rules = {0};
    INGOT_TRY(render_expectations(owner, view, &request, &rules));
    const char *scan = rules_scan(scope, view, &rules, &columns, request.subject);
    if (scan != NULL) {
        const ingot_rows *counts = NULL;
        INGOT_TRY(ingot_query(request.connection, scan, &counts));
        INGOT_TRY(rules_judge(scope, view, counts));
    }
    ingot_audit_results results = {0};
    INGOT_TRY(run_audits_at(owner, view, AUDITS_FINAL, &request, &results));
    return audits_judge(scope, view->name, &results);
}

static ingot_status add_replacement(replacing *self, const node *view)
{
    job *owner = self->job;
    ingot_ctx *ctx = &owner->ctx;
    const ingot_relation *place = place_of(owner->run, view);
    INGOT_TRY(guard_relation(owner, view, ctx->adapter, place, INTENT_REPLACE));
    /* A savepoint, so that SQL that does not bind spoils no transaction around this one. */
    const bool guarded =
        ctx->adapter->depth > 0 && (ctx->adapter->engine->capabilities & INGOT_CAN_SAVEPOINT) != 0;
    if (guarded) {
        INGOT_TRY(ingot_connection_begin(ctx->adapter, 0));
    }
    const ingot_status vetted = vet(self, view);
    INGOT_TRY(guarded ? ingot_connection_end(ctx->adapter, vetted) : vetted);

    render_request request = audit_request(owner, NULL);
    request.stored = true;
    ingot_relation *replacement = ingot_new_relation(ctx->scope, place->schema, place->name);
    replacement->kind = INGOT_VIEW;
    INGOT_TRY(render_template(owner, view->query, &request, &replacement->query));
    INGOT_PUSH(ctx->scope, self->dependents.replacements, replacement);
    return INGOT_OK;
}

ingot_status replacing_refuse(ingot_ctx *ctx, const ingot_names *views, const ingot_error *cause)
{
    ingot_scope *scope = ctx->scope;
    const bool several = views->count > 1;
    ingot_fail_at(scope, cause != NULL ? cause->place : INGOT_NOWHERE, "dependent_views",
                  "%s %s no longer %s the columns of \"%s\"", several ? "views" : "view",
                  ingot_join(scope, views, ", "), several ? "fit" : "fits",
                  ingot_display(scope, ctx->destination));
    ingot_set_detail(scope, cause != NULL ? cause->message : NULL);
    return ingot_hint(scope,
                      "keep the columns that %s; or change %s first, or in the same build "
                      "if a model; or add --drop-dependents",
                      several ? "they need" : "it needs", several ? "them" : "it");
}

/* Decides what to do about the unfit views. INGOT_OK means that another attempt is worth making. */
static ingot_status respond(replacing *self)
{
    job *owner = self->job;
    ingot_scope *scope = owner->ctx.scope;
    const ingot_relations unfit = self->dependents.unfit;
    const size_t known = self->dependents.replacements.count;
    const ingot_error *cause = scope->error;
    ingot_names hopeless = {0};
    self->dependents.unfit = (ingot_relations){0};

    for (size_t i = 0; i < unfit.count; i++) {
        const node *view =
            ownership_find_builder(owner->run->compiled, owner->node->endpoint, unfit.items[i]);
        const bool is_candidate = self->rows != NULL && view != NULL && is_selected_view(view) &&
                                  !is_replaced(self, unfit.items[i]);
        const ingot_status status = is_candidate ? add_replacement(self, view) : INGOT_FAILED;
        if (status == INGOT_OK) {
            continue;
        }
        if (is_candidate) {
            cause = scope->error;
            if (status != INGOT_FAILED || ingot_equal(cause->code, "audit_failed")) {
                return status;
            }
        }
        INGOT_PUSH(scope, hopeless,
                   ingot_format(scope, "\"%s\"", ingot_display(scope, unfit.items[i])));
    }
    /* Trying again may also cure the other views, since one may have failed only because a view
     * that it reads did. */
    if (self->dependents.replacements.count > known) {
        return INGOT_OK;
    }
    if (owner->run->options.drop_dependents && !self->dependents.drop) {
        self->dependents.drop = true;
        return INGOT_OK;
    }
    return replacing_refuse(&owner->ctx, &hopeless, cause);
}

ingot_status replacing_run(replacing *self, uint32_t flags, ingot_step step, void *argument)
{
    ingot_ctx *ctx = &self->job->ctx;
    for (;;) {
        const ingot_status status = ingot_transact(ctx, flags, step, argument);
        if (status != INGOT_FAILED || self->dependents.unfit.count == 0) {
            return status;
        }
        INGOT_TRY(respond(self));
        ctx->scope->error = NULL;
    }
}
