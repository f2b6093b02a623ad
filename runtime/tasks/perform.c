#include "tasks/perform.h"

#include "execute/gate/audit.h"
#include "execute/publish/stage.h"
#include "execute/sized_services.h"
#include "tasks/build.h"
#include "tasks/check.h"
#include "tasks/plan.h"

bool perform_is_needed(const node *candidate, task what)
{
    if (!candidate->selected) {
        return false;
    }
    const bool audited = candidate->audits.count > 0;
    if (what == TASK_AUDIT) {
        return audited;
    }
    return node_is_written(candidate) || (audited && what != TASK_PLAN);
}

bool perform_has_deferred_audits(const node *candidate)
{
    for (size_t i = 0; i < candidate->audits.count; i++) {
        if (candidate->audits.items[i]->deferred) {
            return true;
        }
    }
    return false;
}

static ingot_status audit_what_exists(job *self, audit_moment moment)
{
    ingot_ctx *ctx = &self->ctx;
    const render_request request = audit_request(self, NULL);
    const char *rows = NULL;
    if (self->node->query == NULL || self->node->kind != NODE_SOURCE) {
        const ingot_relation *relation = NULL;
        INGOT_TRY(ingot_inspect(ctx, ctx->destination, &relation));
        if (relation->kind == INGOT_ABSENT && moment == AUDITS_SINGULAR) {
            return INGOT_OK; /* The run reports them as missed. */
        }
        if (relation->kind == INGOT_ABSENT) {
            ingot_fail(ctx->scope, "missing_relation", "cannot audit \"%s\": \"%s\" does not exist",
                       ctx->model, ingot_display(ctx->scope, relation));
            return ingot_hint(ctx->scope, "%s",
                              node_is_written(self->node)
                                  ? "run \"ingot build\" first"
                                  : "check the source's `schema` and `table`");
        }
        self->columns = relation->columns;
    }
    INGOT_TRY(render_input(self, self->node, &request, &rows));
    const ingot_status status = audit_require(self, moment, rows);
    drop_staged(self, true);
    return status;
}

static ingot_status do_task(job *self)
{
    INGOT_TRY(job_connect(self));
    if (!self->node->selected) {
        return audit_what_exists(self, AUDITS_SINGULAR);
    }
    switch (self->run->task) {
    case TASK_CHECK:
        return check_node(self);
    case TASK_PLAN:
        return plan_node(self);
    case TASK_AUDIT:
        return audit_what_exists(self, AUDITS_ALL);
    default:
        return node_is_written(self->node) ? build_node(self)
                                           : audit_what_exists(self, AUDITS_FINAL);
    }
}

/* Holding back a view's new query does not hold back its rows, which are its inputs'. */
static void say_if_rows_are_live(job *self)
{
    const ingot_ctx *ctx = &self->ctx;
    ingot_error *error = ctx->scope->error;
    const bool was_view = ctx->existing != NULL && ctx->existing->kind == INGOT_VIEW;
    if (error == NULL || !ingot_equal(error->code, "audit_failed") ||
        (self->node->traits & INGOT_MAKES_VIEW) == 0 || !was_view) {
        return;
    }
    error->message = ingot_format(ctx->scope,
                                  ctx->query_changed && !ctx->immediate
                                      ? "%s; the view keeps its last query, whose rows are live"
                                      : "%s; it is a view, so its rows are live",
                                  error->message);
    ingot_hint(ctx->scope,
               "readers see the view's inputs as they are now; to hold rows back, audit "
               "those inputs, or make the model a table");
}

void perform_task(shared_run *run, connection_set *connections, ingot_scope *results,
                  outcome *result)
{
    job *self = job_open(run, connections, results, result);
    sized_services_install(&self->ctx);
    const ingot_status status = do_task(self);
    if (status == INGOT_FAILED) {
        say_if_rows_are_live(self);
    }
    job_close(self, status);
}

static ingot_status ask(job *self)
{
    INGOT_TRY(job_connect(self));
    const render_request request = render_for_query(self);
    const char *sql = NULL;
    INGOT_TRY(render_template(self, self->node->query, &request, &sql));

    /* The rows go straight to the scope that outlives the job, since they may be many. */
    connection_set_use_scope(self->connections, self->results);
    const ingot_status status =
        connection_run_script(self->ctx.adapter, sql, &self->outcome->answer);
    connection_set_use_scope(self->connections, self->lasting);
    ingot_copy_error(self->lasting, self->results->error);
    return status;
}

void perform_statement(shared_run *run, connection_set *connections, ingot_scope *results,
                       outcome *result)
{
    job *self = job_open(run, connections, results, result);
    const ingot_status status = ask(self);
    drop_staged(self, true);
    job_close(self, status);
}

void perform_deferred_audits(shared_run *run, connection_set *connections, ingot_scope *results,
                             outcome *result)
{
    job *self = job_open(run, connections, results, result);
    for (size_t i = 0; i < result->node->audits.count; i++) {
        if (result->node->audits.items[i]->deferred) {
            ingot_log(&self->ctx, INGOT_LOG_WARNING,
                      "audit \"%s\" ran after publication, because waiting for what it reads would "
                      "close a cycle",
                      result->node->audits.items[i]->name);
        }
    }
    const ingot_status status = job_connect(self);
    job_close(self, status != INGOT_OK ? status : audit_what_exists(self, AUDITS_DEFERRED));
}
