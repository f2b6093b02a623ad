#include "context/seeding.h"

#include "base/scope.h"
#include "context/describing.h"
#include "context/staging.h"
#include "project/seed.h"

/* The reader has a scope of its own, so that its error, which has the line, is not overwritten by
 * the adapter's. That scope closes with the job. */
static ingot_status open_seed(job *self, ingot_scope **reader, ingot_columns *columns,
                              struct ArrowArrayStream *stream)
{
    const node *seed = self->node;
    *reader = scope_open_child(self->lasting);
    if (seed_open(*reader, self->ctx.settings->project_directory, seed->place.file,
                  ingot_get(seed->header, "csv_settings"), &seed->columns, columns,
                  stream) != INGOT_OK) {
        ingot_copy_error(self->ctx.scope, (*reader)->error);
        return INGOT_FAILED;
    }
    return INGOT_OK;
}

ingot_status seeding_materialize(ingot_ctx *ctx)
{
    job *self = job_of(ctx);
    ingot_scope *reader = NULL;
    ingot_columns columns = {0};
    struct ArrowArrayStream stream = {0};
    const ingot_relation *staged = NULL;
    INGOT_TRY(open_seed(self, &reader, &columns, &stream));

    const ingot_status status = staging_stage_stream(self, &stream, &columns, &staged);
    if (status == INGOT_FAILED && reader->error != NULL) {
        ingot_copy_error(ctx->scope, reader->error);
    }
    INGOT_TRY(status);
    return ingot_audit_and_promote(ctx, staged);
}

ingot_status seeding_describe(job *self, ingot_columns *columns)
{
    ingot_scope *reader = NULL;
    ingot_columns found = {0};
    struct ArrowArrayStream stream = {0};
    INGOT_TRY(open_seed(self, &reader, &found, &stream));
    stream.release(&stream);
    return describing_resolve_types(self, self->ctx.adapter, self->node->catalog, &found, columns);
}
