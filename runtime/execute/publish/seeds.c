#include "execute/publish/seeds.h"

#include "base/scope.h"
#include "execute/publish/stage.h"
#include "execute/query/describe.h"
#include "seed/seed.h"

static ingot_status check_names(ingot_scope *scope, const node *seed, const ingot_columns *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        INGOT_TRY(endpoint_check_name(scope, seed->endpoint, "column", columns->items[i]->name,
                                      columns->items[i]->place));
    }
    return INGOT_OK;
}

/* The reader has a scope of its own, so that its error, which has the line, is not overwritten by
 * the adapter's. That scope closes with the job. */
static ingot_status open_seed(job *self, ingot_scope **reader, seed_contents *contents)
{
    ingot_ctx *ctx = &self->ctx;
    const node *seed = self->node;
    *reader = scope_open_child(self->lasting);
    const ingot_status status =
        seed_open(*reader, ctx->settings->project_directory, seed->place.file,
                  ingot_get(seed->header, "csv_settings"), &seed->columns, contents);
    if (status != INGOT_OK) {
        ingot_copy_error(ctx->scope, (*reader)->error);
        return status;
    }
    job_log_warnings(ctx, &contents->warnings);
    return check_names(ctx->scope, seed, &contents->columns);
}

ingot_status materialize_seed(ingot_ctx *ctx)
{
    job *self = job_of(ctx);
    ingot_scope *reader = NULL;
    seed_contents contents = {0};
    const ingot_relation *staged = NULL;
    INGOT_TRY(open_seed(self, &reader, &contents));

    const ingot_status status = stage_stream(self, &contents.rows, &contents.columns, &staged);
    if (status == INGOT_FAILED && reader->error != NULL) {
        ingot_copy_error(ctx->scope, reader->error);
    }
    INGOT_TRY(status);
    return ingot_audit_and_promote(ctx, staged);
}

ingot_status describe_seed(job *self, ingot_columns *columns)
{
    ingot_scope *reader = NULL;
    seed_contents contents = {0};
    INGOT_TRY(open_seed(self, &reader, &contents));
    contents.rows.release(&contents.rows);
    return resolve_types(self, self->ctx.adapter, self->node->endpoint, &contents.columns, columns);
}
