#include "tasks/plan.h"

#include "base/diff.h"
#include "checks/attachments.h"
#include "checks/contract.h"
#include "execute/publish/foresee.h"
#include "execute/query/render.h"
#include "execute/transaction.h"
#include "execute/versions/ancestry.h"
#include "execute/versions/open_transactions.h"
#include "state/ownership.h"
#include "tasks/check.h"
#include "tasks/destination.h"

/* Each fact is reported twice: as a field for programs, and as a line of `changes` for people. */
typedef struct forecast {
    job *job;
    ingot_scope *scope;
    ingot_plan plan;
    ingot_columns columns; /* empty if they cannot be known yet */
    ingot_names changes;
} forecast;

static void report_items(forecast *self, const char *key, const ingot_value *items)
{
    ingot_report(&self->job->ctx, key, items->items.count > 0 ? items : NULL);
}

static int32_t family_in_transit(int32_t family)
{
    return family == INGOT_FAMILY_OTHER ? INGOT_FAMILY_TEXT : family;
}

/* Between connections, the receiving adapter picks the exact type, so only its family is known. */
static bool is_certain(const forecast *self, const ingot_finding *finding)
{
    const ingot_ctx *ctx = &self->job->ctx;
    return finding->kind != INGOT_COLUMN_TYPE_CHANGED || ctx->query_adapter == ctx->adapter ||
           family_in_transit(finding->incoming->family) !=
               family_in_transit(finding->present->family);
}

static void add_findings(forecast *self)
{
    static const char *const kinds[] = {"column_added", "column_removed", "column_type_changed"};
    ingot_scope *scope = self->scope;
    const ingot_findings findings =
        columns_compare(scope, &self->columns, &self->job->ctx.existing->columns);
    ingot_value *items = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < findings.count; i++) {
        const ingot_finding *finding = findings.items[i];
        if (!is_certain(self, finding)) {
            continue;
        }
        const char *incoming = finding->incoming != NULL ? finding->incoming->type : NULL;
        const char *present = finding->present != NULL ? finding->present->type : NULL;
        ingot_value *item = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, item, "kind", kinds[finding->kind]);
        ingot_put_text(scope, item, "column_name", finding->name);
        ingot_put_text(scope, item, "expected_type", incoming);
        ingot_put_text(scope, item, "actual_type", present);
        INGOT_PUSH(scope, items->items, item);

        const char *fate =
            finding->incoming == NULL ? "is no longer in the query"
            : finding->present == NULL
                ? ingot_format(scope, "is new, as %s", incoming)
                : ingot_format(scope, "is %s, and %s in the query", present, incoming);
        INGOT_PUSH(scope, self->changes,
                   ingot_format(scope, "column \"%s\" %s", finding->name, fate));
    }
    report_items(self, "schema_findings", items);
}

static ingot_value *new_grant_change(ingot_scope *scope, const char *action, const char *privilege,
                                     const char *role)
{
    ingot_value *item = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, item, "action", action);
    ingot_put_text(scope, item, "privilege", privilege);
    ingot_put_text(scope, item, "role", role);
    return item;
}

static void add_grants(forecast *self, const ingot_grants *grants, bool revoked, ingot_value *items)
{
    ingot_scope *scope = self->scope;
    for (size_t i = 0; i < grants->count; i++) {
        const ingot_grant *grant = grants->items[i];
        const char *role = grant->role != NULL ? grant->role : "public";
        const char *action = revoked ? "revoke" : "grant";
        ingot_value *item = new_grant_change(scope, action, grant->privilege, role);
        ingot_put_text(scope, item, "column", grant->column);
        INGOT_PUSH(scope, items->items, item);
        INGOT_PUSH(scope, self->changes,
                   ingot_format(scope, "%s %s %s %s", action, grant->privilege,
                                revoked ? "from" : "to", role));
    }
}

static ingot_status add_usage(forecast *self, const ingot_grants *strangers, ingot_value *items)
{
    ingot_scope *scope = self->scope;
    const ingot_ctx *ctx = &self->job->ctx;
    const ingot_adapter *engine = ctx->adapter->engine;
    const char *schema = ctx->destination->schema;
    for (size_t i = 0; i < strangers->count; i++) {
        const char *role = strangers->items[i]->role;
        bool granted = false;
        INGOT_TRY(engine->foresee_usage(ctx->adapter, schema, role, &granted));
        if (granted) {
            role = role != NULL ? role : "public";
            ingot_value *item = new_grant_change(scope, "grant", "usage", role);
            ingot_put_text(scope, item, "schema", schema);
            INGOT_PUSH(scope, items->items, item);
            INGOT_PUSH(scope, self->changes,
                       ingot_format(scope, "grant usage on schema \"%s\" to %s", schema, role));
        }
    }
    return INGOT_OK;
}

static ingot_status add_attachments(forecast *self)
{
    ingot_scope *scope = self->scope;
    const ingot_ctx *ctx = &self->job->ctx;
    const node *model = self->job->node;
    ingot_relation after = ctx->existing != NULL ? *ctx->existing : *ctx->destination;
    ingot_value *grants = ingot_new_value(scope, INGOT_SEQUENCE);
    after.kind = (model->traits & INGOT_MAKES_VIEW) != 0 ? INGOT_VIEW : INGOT_TABLE;
    after.columns = self->columns.count > 0 ? self->columns : after.columns;
    if (self->plan.replaces && !model->copy_grants) {
        add_grants(self, &after.grants, true, grants);
        after.grants = (ingot_grants){0};
    }
    /* The plan is of a build that succeeds, post-hooks included. */
    ingot_value *record = ingot_copy_value(scope, self->job->ledger->record);
    ingot_put(scope, record, "awaits_hooks", NULL);
    ingot_fittings changes;
    const ingot_status status = transaction_diff_attachments(self->job, &after, record, &changes);
    INGOT_TRY(after.columns.count > 0 ? status : INGOT_OK);

    add_grants(self, &changes.revoke, true, grants);
    add_grants(self, &changes.grant, false, grants);
    INGOT_TRY(add_usage(self, &changes.usage, grants));
    report_items(self, "grant_changes", grants);
    for (size_t i = 0; i < changes.drop_indexes.count; i++) {
        INGOT_PUSH(scope, self->changes,
                   ingot_format(scope, "drop index \"%s\"", changes.drop_indexes.items[i]));
    }
    for (size_t i = 0; i < changes.create_indexes.count; i++) {
        INGOT_PUSH(
            scope, self->changes,
            ingot_format(scope, "create index \"%s\"", changes.create_indexes.items[i]->name));
    }
    return INGOT_OK;
}

static ingot_status add_outside_views(forecast *self)
{
    ingot_ctx *ctx = &self->job->ctx;
    ingot_relations views = {0};
    ingot_names outside = {0};
    INGOT_TRY(ctx->adapter->engine->list_dependents(ctx->adapter, ctx->existing, &views));
    for (size_t i = 0; i < views.count; i++) {
        if (ownership_find_builder(self->job->run->compiled, self->job->node->endpoint,
                                   views.items[i]) == NULL) {
            const char *name = ingot_display(self->scope, views.items[i]);
            INGOT_PUSH(self->scope, outside, name);
            INGOT_PUSH(
                self->scope, self->changes,
                ingot_format(self->scope, "view \"%s\", outside the project, reads it", name));
        }
    }
    report_items(self, "outside_views", ingot_new_names(self->scope, &outside));
    return INGOT_OK;
}

static const char *general_reason(const job *self)
{
    const ingot_ctx *ctx = &self->ctx;
    if (ctx->existing == NULL) {
        return "first run";
    }
    if (ctx->previous_materialization == NULL) {
        return "it exists, but was not built by Ingot";
    }
    if (!ingot_equal(ctx->previous_materialization, self->node->materialized)) {
        return ingot_format(ctx->scope, "it was built as %s", ctx->previous_materialization);
    }
    if (ctx->query_changed) {
        return "the query changed";
    }
    return ctx->full_refresh ? "--full-refresh" : "it runs on every build";
}

static ingot_status ask_materialization(forecast *self)
{
    ingot_ctx *ctx = &self->job->ctx;
    const ingot_materialization *policy = self->job->node->materialization;
    if (policy == NULL) {
        return ingot_plan_replacement(ctx, &self->plan);
    }
    if (policy->plan == NULL) {
        self->plan.action = "unknown";
        self->plan.reason =
            ingot_format(self->scope, "%s, and materialization \"%s\" cannot say what it would do",
                         general_reason(self->job), policy->name);
        return INGOT_OK;
    }
    /* An input that does not exist yet may keep the query from being rendered as it will run. */
    if (render_ctx(self->job) != INGOT_OK) {
        ctx->sql = self->job->node->query->text;
        ctx->scope->error = NULL;
    }
    return policy->plan(ctx, &self->plan);
}

static ingot_status look_at_destination(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const ingot_relation *inspected = NULL;
    ingot_records records = {0};
    INGOT_TRY(ingot_inspect(ctx, ctx->destination, &inspected));
    INGOT_TRY(ctx->adapter->engine->read_records(ctx->adapter, NULL, ctx->destination, &records));
    return destination_learn(self, inspected, &records);
}

/* Whether the build itself must run before the engine could bind the node. */
static bool awaits_unknown_input(const job *self)
{
    const node *model = self->node;
    bool awaits = model->kind == NODE_SOURCE || model->pre_hooks.count > 0;
    for (size_t i = 0; i < model->inputs.count; i++) {
        const node *input = model->inputs.items[i];
        awaits |=
            input->selected && input->materialization != NULL &&
            (self->run->shapes[input->index].count == 0 || input->materialization->plan == NULL);
    }
    return awaits;
}

static ingot_status find_columns(forecast *self)
{
    diagnostics found = {0};
    const ingot_status status = check_shape(self->job, &found, &self->columns);
    if (status == INGOT_FAILED && awaits_unknown_input(self->job)) {
        INGOT_PUSH(self->scope, self->changes,
                   ingot_format(self->scope, "its columns are not known yet: %s",
                                self->scope->error->message));
        self->scope->error = NULL;
        return INGOT_OK;
    }
    INGOT_TRY(status);
    if (self->job->node->kind == NODE_MODEL && !awaits_unknown_input(self->job)) {
        bind_checks(self->job, &self->columns, self->job->ctx.audited, &found);
    }
    return job_take_errors(self->job, &found);
}

static bool replaces_rows(const forecast *self)
{
    const node *model = self->job->node;
    bool beneath = self->job->ctx.query_changed;
    for (size_t i = 0; i < model->inputs.count; i++) {
        beneath |= self->job->run->replaced[model->inputs.items[i]->index];
    }
    return (model->traits & INGOT_MAKES_VIEW) != 0 ? beneath : self->plan.replaces;
}

static bool leaves_rows(const forecast *self)
{
    const ingot_ctx *ctx = &self->job->ctx;
    const node *model = self->job->node;
    if (ctx->existing == NULL || ctx->existing->kind != INGOT_VIEW) {
        return ingot_equal(self->plan.action, "none");
    }
    bool leaves = !ctx->query_changed &&
                  ingot_equal(ctx->previous_materialization, model->materialized) &&
                  (model->traits & INGOT_MAKES_VIEW) != 0;
    for (size_t i = 0; i < model->inputs.count; i++) {
        const node *input = model->inputs.items[i];
        const bool is_only_read = input->kind == NODE_SOURCE && input->materialization == NULL &&
                                  input->inputs.count == 0;
        leaves &= !input->selected || is_only_read || self->job->run->unchanged[input->index];
    }
    return leaves;
}

/* Warns if the plan cannot list all the DDL that subscribers need, since a missing statement would
 * halt them. */
static void warn_of_unknown_ddl(const forecast *self)
{
    ingot_ctx *ctx = &self->job->ctx;
    if (!ctx->settings->allow_published_ddl || ctx->existing == NULL ||
        !ctx->existing->may_be_replicated) {
        return;
    }
    const bool differs =
        columns_compare(self->scope, &self->columns, &ctx->existing->columns).count > 0;
    const bool is_opaque = ingot_equal(self->plan.action, "unknown") ||
                           (ctx->query_adapter != ctx->adapter && !self->plan.replaces);
    if (self->columns.count == 0 || (differs && is_opaque)) {
        ingot_log(ctx, INGOT_LOG_WARNING,
                  "only its build can tell what DDL subscribers need: build it once without "
                  "--allow-published-ddl");
    }
}

ingot_status plan_node(job *owner)
{
    ingot_ctx *ctx = &owner->ctx;
    forecast self = {.job = owner, .scope = ctx->scope, .plan = {.size = sizeof self.plan}};
    if (owner->node->kind == NODE_FUNCTION) {
        ingot_report_text(ctx, "action", "define");
        return ancestry_trace_function(owner, &(bool){false}, &(const ingot_value *){NULL});
    }
    INGOT_TRY(render_trial_functions(owner));
    INGOT_TRY(look_at_destination(owner));
    INGOT_TRY(ancestry_trace(owner));
    open_transactions_record(owner);
    INGOT_TRY(find_columns(&self));
    INGOT_TRY(ask_materialization(&self));
    if (self.plan.replaces) {
        INGOT_TRY(ingot_may_rebuild(ctx));
    }
    INGOT_TRY(foresee_build(owner, self.plan.replaces ? &self.columns : &(ingot_columns){0},
                            self.plan.replaces));
    warn_of_unknown_ddl(&self);
    ancestry_foresee(owner, &self.columns, self.plan.replaces);
    owner->run->replaced[owner->node->index] = replaces_rows(&self);
    owner->run->unchanged[owner->node->index] = leaves_rows(&self);
    if (ctx->existing != NULL && self.columns.count > 0) {
        add_findings(&self);
    }
    INGOT_TRY(add_attachments(&self));
    if (ctx->existing != NULL && (self.plan.replaces || self.changes.count > 0)) {
        INGOT_TRY(add_outside_views(&self));
    }
    ingot_report_text(ctx, "action", self.plan.action);
    ingot_report_text(ctx, "reason",
                      self.plan.reason != NULL ? self.plan.reason : general_reason(owner));
    for (size_t i = 0; i < owner->node->notes.count; i++) {
        INGOT_PUSH(ctx->scope, self.changes, owner->node->notes.items[i]);
    }
    report_items(&self, "notes", ingot_new_names(ctx->scope, &owner->node->notes));
    report_items(&self, "changes", ingot_new_names(ctx->scope, &self.changes));
    if (ctx->query_changed && owner->node->query != NULL) {
        ingot_report_text(ctx, "diff",
                          diff_lines(ctx->scope, ingot_get_text(owner->ledger->record, "sql", ""),
                                     ingot_redact(ctx->scope, owner->node->query->text)));
    }
    return INGOT_OK;
}
