#include "execute/publish/promote.h"

#include "checks/attachments.h"
#include "execute/gate/guard.h"
#include "execute/publish/foresee.h"
#include "execute/publish/stage.h"
#include "execute/publish/views.h"
#include "execute/query/alignment.h"
#include "execute/query/describe.h"
#include "execute/query/evolution.h"
#include "execute/transaction.h"

typedef struct promotion {
    ingot_publication publication;
    bool same_rows;
    ingot_value *record; /* with the indexes that the new relation will have */
} promotion;

/* Declared indexes are built on the staged table, before any lock is taken. */
static ingot_status plan_indexes(job *self, promotion *work)
{
    ingot_ctx *ctx = &self->ctx;
    const ingot_relation *staged = work->publication.staged;
    const ingot_relation *present = ctx->existing != NULL ? ctx->existing : ctx->destination;
    ingot_columns columns = {0};
    ingot_fittings changes = {0};
    work->record = ingot_copy_value(ctx->scope, self->ledger->record);
    if (staged->kind == INGOT_QUERY ||
        (self->node->indexes.count == 0 && ingot_get(work->record, "indexes") == NULL)) {
        return INGOT_OK;
    }
    if (self->ledger->published) {
        INGOT_TRY(ingot_inspect(ctx, ctx->destination, &present));
    }
    INGOT_TRY(describe_relation(self, ctx->adapter, staged->sql, &columns));
    const node *model = attachments_declarer(ctx->scope, self->run->compiled, self->node, &columns);
    INGOT_TRY(attachments_diff_indexes(ctx->scope, model, &present->indexes, &columns, work->record,
                                       &changes));
    work->publication.drop_indexes = changes.drop_indexes;
    work->publication.indexes = changes.create_indexes;
    return INGOT_OK;
}

static ingot_status publish(ingot_ctx *ctx, void *argument)
{
    job *self = job_of(ctx);
    promotion *work = argument;
    const ingot_relation *staged = work->publication.staged;
    /* This bypasses the guarded copy of the adapter. promote_staged has already asked the guard,
     * and only it knows whether the rows stay the same. */
    INGOT_TRY(self->node->endpoint->adapter->publish(ctx->adapter, &work->publication));

    ledger *book = self->ledger;
    ingot_put(book->scope, book->record, "indexes",
              ingot_copy_value(book->scope, ingot_get(work->record, "indexes")));
    if (work->publication.leaves_staged) {
        leave_staged(self, staged);
    } else {
        ledger_remove_working(self, staged);
    }
    if (work->same_rows) {
        book->record_changed = true; /* it must come to name the new table */
        return INGOT_OK;
    }
    protection_note_promoted(book->scope, book->record, work->publication.keep_object);
    ingot_mark_written(ctx);
    if (staged->kind != INGOT_QUERY && work->publication.rows >= 0) {
        ingot_count_rows(ctx, work->publication.rows);
    }
    return INGOT_OK;
}

/* Fails if a staged value would be lost in a refill, where the existing table keeps its column
 * types. */
static ingot_status check_refill(job *self, const ingot_relation *staged)
{
    ingot_ctx *ctx = &self->ctx;
    if (ctx->existing == NULL || ctx->existing->kind != INGOT_TABLE) {
        return INGOT_OK;
    }
    ingot_relation *rows = INGOT_CLONE(ctx->scope, ingot_relation, staged);
    INGOT_TRY(describe_relation(self, ctx->adapter, staged->sql, &rows->columns));
    return alignment_check(ctx, rows, &ctx->existing->columns, false);
}

ingot_status promote_staged(ingot_ctx *ctx, const ingot_relation *staged, uint32_t flags)
{
    job *self = job_of(ctx);
    if (staged->kind == INGOT_ABSENT) {
        INGOT_TRY(ingot_inspect(ctx, staged, &staged));
    }
    if (staged->kind == INGOT_ABSENT) {
        ingot_fail(ctx->scope, "plugin_error", "cannot promote %s, which does not exist",
                   staged->sql);
        return ingot_hint(ctx->scope, "promote each staged relation once");
    }
    if (staged->kind == INGOT_TABLE && staged->schema == NULL) {
        /* A temporary table cannot become a lasting one. */
        INGOT_TRY(ingot_stage_as(ctx, ingot_sql(ctx->scope, "SELECT * FROM %s", staged->sql),
                                 INGOT_RAW, &staged));
    }
    const bool same_rows = (flags & INGOT_SAME_ROWS) != 0;
    if (!same_rows) {
        INGOT_TRY(guard_destination(self, (flags & INGOT_REFILL) ? INTENT_REFILL : INTENT_REPLACE));
    }
    INGOT_TRY(guard_relation(self, self->node, ctx->adapter, staged, INTENT_REPLACE));
    INGOT_TRY((flags & INGOT_REFILL) != 0 ? check_refill(self, staged) : INGOT_OK);
    replacing views = replacing_start(self, staged->sql);
    promotion work = {.same_rows = same_rows,
                      .publication = {
                          .size = sizeof work.publication,
                          .destination = ctx->existing != NULL ? ctx->existing : ctx->destination,
                          .staged = staged,
                          .copy_grants = self->node->copy_grants || same_rows,
                          .keep_object = (flags & INGOT_REFILL) != 0,
                          .dependents = &views.dependents,
                          .header = self->node->header,
                          .rows = staged->rows,
                      }};
    INGOT_TRY(plan_indexes(self, &work));
    INGOT_TRY(job_locate(self, ctx->adapter->engine->prepare(ctx->adapter, &work.publication)));
    INGOT_TRY(replacing_run(&views, same_rows ? 0 : INGOT_PUBLISH, publish, &work));
    job_report_method(ctx, &work.publication.method);
    if (!same_rows && ingot_get(self->outcome->fields, "action") == NULL) {
        ingot_report_text(ctx, "action", ctx->existing == NULL ? "create" : "replace");
    }
    return INGOT_OK;
}

static ingot_status alter(ingot_ctx *ctx, void *argument)
{
    return ctx->adapter->engine->alter(ctx->adapter, argument);
}

/* The table's rows as they will be once it is altered, for the audits of its views. */
static const char *altered_rows(ingot_scope *scope, const ingot_alteration *alteration)
{
    ingot_buffer outputs = ingot_new_buffer(scope);
    for (size_t i = 0; i < alteration->table->columns.count; i++) {
        const char *name = alteration->table->columns.items[i]->name;
        const ingot_column *retyped = ingot_find_column(&alteration->retype, name);
        if (ingot_contains(&alteration->drop, name)) {
            continue;
        }
        ingot_separate(&outputs, ", ");
        if (retyped != NULL) {
            ingot_append_sql(&outputs, "CAST(%I AS %s) AS ", name, retyped->type);
        }
        ingot_append_sql(&outputs, "%I", name);
    }
    for (size_t i = 0; i < alteration->add.count; i++) {
        const ingot_column *added = alteration->add.items[i];
        ingot_separate(&outputs, ", ");
        ingot_append_sql(&outputs, "CAST(NULL AS %s) AS %I", added->type, added->name);
    }
    return ingot_sql(scope, "(SELECT %s FROM %s)", outputs.text, alteration->table->sql);
}

ingot_status alter_table(ingot_ctx *ctx, const ingot_alteration *alteration)
{
    job *self = job_of(ctx);
    ingot_alteration own = {.size = sizeof own,
                            .table = alteration->table,
                            .add = alteration->add,
                            .drop = alteration->drop,
                            .retype = alteration->retype};
    if (own.table->columns.count == 0) {
        INGOT_TRY(ingot_inspect(ctx, own.table, &own.table));
    }
    const bool is_destination = ingot_equal(own.table->sql, ctx->destination->sql);
    if (!is_destination && own.drop.count + own.retype.count > 0) {
        INGOT_TRY(guard_relation(self, self->node, ctx->adapter, own.table, INTENT_REPLACE));
    }
    ingot_columns retyped = {0};
    INGOT_TRY(resolve_types(self, ctx->adapter, self->node->endpoint, &own.retype, &retyped));
    INGOT_TRY(alignment_check(ctx, own.table, &retyped, true));
    if (ctx->planning) {
        return is_destination ? foresee_alter(self, &own) : INGOT_OK;
    }
    if (is_destination) {
        const ingot_columns columns = evolution_result(ctx->scope, &own);
        own.drop_indexes = foresee_dropped_indexes(self, &columns);
    }
    replacing views = replacing_start(self, is_destination ? altered_rows(ctx->scope, &own) : NULL);
    own.dependents = &views.dependents;
    self->columns = (ingot_columns){0};
    return replacing_run(&views, 0, alter, &own);
}
