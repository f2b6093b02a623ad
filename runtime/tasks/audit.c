#include "tasks/audit.h"

#include "execute/working_tables.h"

ingot_status audit_what_exists(job *self, audit_moment moment)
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
