#include "tasks/hooks_due.h"

#include "tasks/hooks.h"

bool hooks_due_resume(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    if (ctx->existing == NULL || ctx->version == NULL ||
        !ingot_is(self->outcome->fields, POST_HOOKS_DUE, ctx->version)) {
        ingot_report(ctx, POST_HOOKS_DUE, NULL);
        return false;
    }
    ingot_report_text(ctx, "action", "post_hooks");
    return true;
}

ingot_status hooks_due_run(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const ingot_status status = hooks_run_after(self);
    /* A seed's rows are no part of its version, and loading them again does no harm. */
    const bool are_due = status != INGOT_OK && self->node->kind == NODE_MODEL;
    ingot_report_text(ctx, POST_HOOKS_DUE, are_due ? ctx->version : NULL);
    return status;
}
