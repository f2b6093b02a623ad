#include "execute/publish/foresee.h"

#include "execute/publish/views.h"
#include "execute/query/render.h"
#include "execute/transaction.h"

static bool any_hook_holds(const hook_list *hooks, const char *name)
{
    for (size_t i = 0; i < hooks->count; i++) {
        if (strcasestr(hooks->items[i]->text, name) != NULL) {
            return true;
        }
    }
    return false;
}

/* Whether a hook of another selected node mentions `name`. Such a hook may create the role, or drop
 * the view, before the build gets this far. */
static bool is_named_by_a_hook(const job *self, const char *name)
{
    const node_list *nodes = &self->run->compiled->nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        const node *other = nodes->items[i];
        if (other->selected && other != self->node &&
            (any_hook_holds(&other->pre_hooks, name) || any_hook_holds(&other->post_hooks, name))) {
            return true;
        }
    }
    return false;
}

static ingot_grants list_grants(const job *self)
{
    ingot_grants grants = {0};
    for (size_t i = 0; i < self->node->grants.count; i++) {
        const ingot_grant *grant = self->node->grants.items[i];
        if (grant->role != NULL && !is_named_by_a_hook(self, grant->role)) {
            INGOT_PUSH(self->ctx.scope, grants, grant);
        }
    }
    return grants;
}

/* Lists the views that this run will recreate from their own SQL. Each is checked by its own
 * plan. */
static ingot_relations list_selected_views(const job *self)
{
    const node_list *nodes = &self->run->compiled->nodes;
    ingot_relations views = {0};
    for (size_t i = 0; i < nodes->count; i++) {
        const node *view = nodes->items[i];
        if (view->selected && (view->traits & INGOT_MAKES_VIEW) != 0 &&
            view->endpoint == self->node->endpoint) {
            INGOT_PUSH(self->ctx.scope, views, (ingot_relation *)place_of(self->run, view));
        }
    }
    return views;
}

static ingot_status refuse_views(job *self, const ingot_relations *unfit)
{
    ingot_scope *scope = self->ctx.scope;
    const ingot_error *cause = scope->error;
    ingot_names names = {0};
    for (size_t i = 0; i < unfit->count; i++) {
        if (!is_named_by_a_hook(self, unfit->items[i]->name)) {
            INGOT_PUSH(scope, names,
                       ingot_format(scope, "\"%s\"", ingot_display(scope, unfit->items[i])));
        }
    }
    scope->error = NULL;
    return names.count > 0 ? replacing_refuse(&self->ctx, &names, cause) : INGOT_OK;
}

ingot_status foresee_method(ingot_ctx *ctx, const ingot_columns *columns, bool replaces)
{
    const ingot_adapter *engine = ctx->adapter->engine;
    if (engine->foresee_method == NULL || (job_of(ctx)->node->traits & INGOT_MAKES_VIEW) != 0) {
        return INGOT_OK;
    }
    const ingot_forecast forecast = {
        .size = sizeof forecast,
        .destination = ctx->existing != NULL ? ctx->existing : ctx->destination,
        .kind = INGOT_TABLE,
        .replaces = replaces,
        .columns = *columns,
    };
    ingot_method method = {0};
    const ingot_status status = engine->foresee_method(ctx->adapter, &forecast, &method);
    job_report_method(ctx, &method);
    /* A table that is locked just now is no reason to fail a plan. */
    if (status == INGOT_RETRY) {
        ctx->scope->error = NULL;
        return INGOT_OK;
    }
    return status;
}

ingot_names foresee_dropped_indexes(job *self, const ingot_columns *columns)
{
    ingot_ctx *ctx = &self->ctx;
    if (ctx->existing == NULL || !ctx->existing->may_be_replicated) {
        return (ingot_names){0};
    }
    ingot_relation after = *ctx->existing;
    after.columns = columns->count > 0 ? *columns : after.columns;
    ingot_fittings changes;
    ingot_value *record = ingot_copy_value(ctx->scope, self->ledger->record);
    /* An index that is declared wrongly is reported where it is made. */
    if (transaction_diff_attachments(self, &after, record, &changes) != INGOT_OK) {
        ctx->scope->error = NULL;
        return (ingot_names){0};
    }
    return changes.drop_indexes;
}

ingot_status foresee_build(job *self, const ingot_columns *columns, bool replaces)
{
    ingot_ctx *ctx = &self->ctx;
    const ingot_adapter *engine = ctx->adapter->engine;
    INGOT_TRY(replaces ? foresee_method(ctx, columns, true) : INGOT_OK);
    /* The model's own pre-hooks may change anything, so no refusal is certain. The adapter is still
     * asked if it is to list the DDL for subscribers. */
    const bool has_hooks = self->node->pre_hooks.count > 0;
    if (engine->foresee == NULL || (has_hooks && !ctx->settings->allow_published_ddl)) {
        return INGOT_OK;
    }
    ingot_dependents dependents = {.size = sizeof dependents,
                                   .drop = self->run->options.drop_dependents};
    if (ctx->existing != NULL && columns->count > 0) {
        dependents.replacements = list_selected_views(self);
    }
    const ingot_forecast forecast = {
        .size = sizeof forecast,
        .destination = ctx->existing != NULL ? ctx->existing : ctx->destination,
        .kind = (self->node->traits & INGOT_MAKES_VIEW) != 0 ? INGOT_VIEW : INGOT_TABLE,
        .replaces = replaces,
        .columns = *columns,
        .query = columns->count > 0 ? ingot_sql(ctx->scope, "SELECT * FROM %s AS foreseen",
                                                render_empty(ctx->scope, columns, false))
                                    : NULL,
        .grants = has_hooks ? (ingot_grants){0} : list_grants(self),
        .dependents = &dependents,
        .drop_indexes = foresee_dropped_indexes(self, columns),
    };
    const ingot_status status = engine->foresee(ctx->adapter, &forecast);
    if (status == INGOT_FAILED && has_hooks) {
        ctx->scope->error = NULL;
        return INGOT_OK;
    }
    return status == INGOT_FAILED && dependents.unfit.count > 0
               ? refuse_views(self, &dependents.unfit)
               : status;
}

ingot_status foresee_alter(job *self, const ingot_alteration *alteration)
{
    ingot_scope *scope = self->ctx.scope;
    ingot_columns columns = {0};
    for (size_t i = 0; i < alteration->table->columns.count; i++) {
        const ingot_column *column = alteration->table->columns.items[i];
        const ingot_column *retyped = ingot_find_column(&alteration->retype, column->name);
        if (!ingot_contains(&alteration->drop, column->name)) {
            INGOT_PUSH(scope, columns, retyped != NULL ? retyped : column);
        }
    }
    for (size_t i = 0; i < alteration->add.count; i++) {
        INGOT_PUSH(scope, columns, alteration->add.items[i]);
    }
    return foresee_build(self, &columns, false);
}
