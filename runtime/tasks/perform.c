#include "tasks/perform.h"

#include "tasks/audit.h"
#include "tasks/lifetime.h"

bool perform_has_deferred_audits(const node *candidate)
{
    for (size_t i = 0; i < candidate->audits.count; i++) {
        if (candidate->audits.items[i]->deferred) {
            return true;
        }
    }
    return false;
}

static ingot_status do_task(job *self)
{
    INGOT_TRY(job_connect(self));
    /* A node that is not selected is here for the singular audits that it holds. */
    return self->node->selected ? self->run->task->perform(self)
                                : audit_what_exists(self, AUDITS_SINGULAR);
}

/* Adds to a failed audit's error that readers still see the view's rows. Refusing a view's new
 * query does not hide its rows, which come from its inputs. */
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
    const ingot_status status = do_task(self);
    if (status == INGOT_FAILED) {
        say_if_rows_are_live(self);
    }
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
