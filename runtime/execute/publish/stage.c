#include "execute/publish/stage.h"

#include "checks/contract.h"
#include "checks/conversion.h"
#include "checks/rules.h"
#include "checks/sizing.h"
#include "connection/own_dialect.h"
#include "execute/query/describe.h"
#include "execute/query/render.h"
#include "execute/transaction.h"
#include "sql/lexer.h"
#include "state/working.h"

/* One call of ingot_stage_as. */
typedef struct stage_work {
    uint32_t flags;
    ingot_connection *source; /* where the query runs */
    ingot_staging staging;
    ingot_columns columns;         /* as stored, if they had to be known beforehand */
    const ingot_rows *result;      /* NULL for a stream */
    const ingot_rows *names;       /* of the columns, if they were not known beforehand */
    const ingot_rows *counts;      /* of the rules' scan */
    const ingot_relation *landing; /* holds the rows while they are measured; may be NULL */
} stage_work;

static ingot_status fill(job *self, stage_work *work)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_connection *connection = ctx->adapter;
    ingot_staging *staging = &work->staging;
    if (staging->stream != NULL) {
        INGOT_TRY(connection->engine->import_rows(connection, staging));
    } else if (work->source != connection) {
        INGOT_TRY(transfer_rows(work->source, connection, staging));
    } else {
        INGOT_TRY(connection->engine->stage(connection, staging, &work->result));
    }
    ledger_add_working(self, staging->relation, (work->flags & INGOT_SHADOW) ? KEEP_SHADOW : NULL);
    if ((work->flags & INGOT_RAW) != 0) {
        return INGOT_OK;
    }
    /* These queries are queued, so they share a round trip with the statements above. */
    const char *from = staging->relation->sql;
    const char *scan = work->counts != NULL ? NULL
                                            : rules_scan(ctx->scope, self->node, &ctx->expectations,
                                                         &work->columns, from);
    if (scan != NULL) {
        work->counts = ingot_queue_query(connection, scan, NULL, 0);
    }
    if (work->columns.count == 0 && (work->flags & INGOT_DELTA) == 0 &&
        (self->node->columns.count > 0 || self->node->indexes.count > 0)) {
        work->names = ingot_queue_query(
            connection, ingot_sql(ctx->scope, "SELECT * FROM %s LIMIT 0", from), NULL, 0);
    }
    return INGOT_OK;
}

static ingot_status judge_rules(job *self, const ingot_rows *counts)
{
    const node *model = self->node;
    ledger *book = self->ledger;
    if (book->broken == NULL && model->expectations.count > 0) {
        book->broken = ingot_allocate(book->scope, model->expectations.count * sizeof(int64_t));
    }
    for (size_t i = 0; i < model->expectations.count; i++) {
        book->broken[i] += rules_failed_rows(counts, i);
    }
    const ingot_status status = rules_judge(self->ctx.scope, model, counts);
    /* The counts that explain a failure are reported even though its transaction rolls back. */
    for (ledger *outer = book->outer; status != INGOT_OK && outer != NULL; outer = outer->outer) {
        const size_t size = model->expectations.count * sizeof(int64_t);
        outer->broken =
            size == 0 ? NULL : memcpy(ingot_allocate(outer->scope, size), book->broken, size);
    }
    return status;
}

static ingot_status drop_rejected_rows(job *self, ingot_relation *relation, int64_t count)
{
    ingot_ctx *ctx = &self->ctx;
    const ingot_rows *result = NULL;
    ingot_columns columns = {0};
    if (rules_qualify_names(ctx->scope, &ctx->expectations)) {
        INGOT_TRY(describe_relation(self, ctx->adapter, relation->sql, &columns));
    }
    const ingot_dml removal = {
        .size = sizeof removal,
        .kind = INGOT_DELETE,
        .target = relation,
        .filter = rules_drop_filter(ctx->scope, self->node, &ctx->expectations, &columns),
    };
    relation->rows -= count;
    INGOT_TRY(transaction_begin(ctx, INGOT_TRANSIENT));
    return transaction_end(ctx, ctx->adapter->engine->write(ctx->adapter, &removal, &result));
}

/* Whether any column's type is outside the known families. A query's result, or a seed's file,
 * tells too little about such a type for an audit to compare its values. */
static bool has_unknown_type(const stage_work *work)
{
    const ingot_columns *columns = work->names != NULL ? &work->names->columns : &work->columns;
    bool unknown = false;
    for (size_t i = 0; i < columns->count; i++) {
        unknown |= ingot_scalar_family(columns->items[i]) == INGOT_FAMILY_OTHER;
    }
    return unknown;
}

/* Checks the staged rows against the declared columns and the rules, and deletes those that an
 * expectation drops. */
static ingot_status enforce(job *self, stage_work *work)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_relation *relation = work->staging.relation;
    const bool is_raw = (work->flags & INGOT_RAW) != 0;
    if ((work->flags & INGOT_DELTA) != 0) {
        INGOT_TRY(describe_relation(self, ctx->adapter, relation->sql, &relation->columns));
        work->columns = relation->columns;
    } else if (!is_raw && self->node->audits.count > 0 && has_unknown_type(work)) {
        INGOT_TRY(describe_relation(self, ctx->adapter, relation->sql, &work->columns));
    } else if (work->names != NULL) {
        work->columns = work->names->columns;
    }
    if (is_raw || (work->columns.count == 0 && work->counts == NULL)) {
        return INGOT_OK;
    }
    diagnostics found = {0};
    if (work->columns.count > 0 && !check_declared_names(self, &work->columns, &found)) {
        return job_fail_with(self, &found);
    }
    if (self->columns.count == 0) {
        self->columns = columns_copy(self->lasting, &work->columns);
    }
    if (work->counts == NULL || work->staging.purpose == INGOT_STAGE_NATIVE_VIEW) {
        return INGOT_OK;
    }
    INGOT_TRY(judge_rules(self, work->counts));
    const int64_t rejected = rules_dropped_rows(self->node, work->counts);
    return rejected > 0 ? drop_rejected_rows(self, relation, rejected) : INGOT_OK;
}

static ingot_status store(job *self, stage_work *work)
{
    ingot_ctx *ctx = &self->ctx;
    INGOT_TRY(transaction_begin(ctx, INGOT_TRANSIENT));
    INGOT_TRY(transaction_end(ctx, fill(self, work)));
    if (work->result != NULL) {
        work->staging.relation->rows = work->result->affected;
    }
    INGOT_TRY(work->landing != NULL ? discard_staged(ctx, work->landing) : INGOT_OK);
    return enforce(self, work);
}

/* Stores the rows in a first working table, `work->landing`, where they can be measured. The
 * staging then reads them from there. */
static ingot_status land(job *self, stage_work *work, const bool *unsized)
{
    ingot_ctx *ctx = &self->ctx;
    stage_work first = {.flags = INGOT_RAW | INGOT_DELTA,
                        .source = work->source,
                        .staging = new_staging(self, ctx->adapter, INGOT_STAGE_DELTA)};
    first.staging.query = work->staging.query;
    for (size_t i = 0; i < work->staging.columns.count; i++) {
        const ingot_column *column = work->staging.columns.items[i];
        INGOT_PUSH(ctx->scope, first.staging.columns,
                   unsized[i] ? INGOT_MAKE(ctx->scope, ingot_column, .name = column->name)
                              : column);
    }
    INGOT_TRY(store(self, &first));
    work->landing = first.staging.relation;
    work->source = ctx->adapter;
    return INGOT_OK;
}

/* Gives each NUMERIC that has no declared size the digits that its values need. */
static ingot_status size_decimals(job *self, stage_work *work, const ingot_columns *actual)
{
    ingot_ctx *ctx = &self->ctx;
    ingot_columns *conversions = &work->staging.columns;
    bool *unsized = ingot_allocate(ctx->scope, conversions->count + 1);
    bool lands = false;
    for (size_t i = 0; i < conversions->count; i++) {
        const ingot_column *stored = work->columns.items[i];
        if (sizing_applies(conversions->items[i], stored)) {
            conversions->items[i] = stored;
            unsized[i] = work->source != ctx->adapter ||
                         sizing_must_measure(ctx->adapter, actual->items[i], stored);
            lands |= unsized[i];
        }
    }
    if (!lands) {
        return INGOT_OK;
    }
    INGOT_TRY(land(self, work, unsized));
    ingot_buffer values = ingot_new_buffer(ctx->scope);
    for (size_t i = 0; i < conversions->count; i++) {
        const ingot_column *given = work->landing->columns.items[i];
        const char *value = ingot_sql(ctx->scope, "%I", given->name);
        if (unsized[i]) {
            ingot_column *sized = INGOT_CLONE(ctx->scope, ingot_column, conversions->items[i]);
            INGOT_TRY(sizing_measure(ctx->adapter, work->landing->sql, given, sized));
            conversions->items[i] = work->columns.items[i] = sized;
            sizing_prepare(ctx->scope, given, &value);
        }
        ingot_separate(&values, ", ");
        ingot_append_sql(&values, "%s AS %I", value, given->name);
    }
    work->staging.query =
        ingot_sql(ctx->scope, "SELECT %s FROM %s", values.text, work->landing->sql);
    return INGOT_OK;
}

/* Checks the query's columns against the contract before it runs, so that no rows are computed for
 * a broken contract. */
static ingot_status bind_contract(job *self, stage_work *work, bool as_view)
{
    ingot_columns actual = {0};
    diagnostics found = {0};
    INGOT_TRY(describe_query(self, work->source, work->staging.query, &actual));
    INGOT_TRY(apply_contract(self, &actual, as_view, &found, &work->columns));
    if (found.errors.count > 0) {
        return job_fail_with(self, &found);
    }
    if (as_view) {
        return INGOT_OK;
    }
    ingot_scope *scope = self->ctx.scope;
    work->staging.columns = contract_conversions(scope, &self->node->columns, &actual);
    const ingot_dialect *own = connection_use_dialect(work->source);
    work->staging.query = conversion_guard_query(
        scope, work->staging.query, &actual,
        work->source == self->ctx.adapter ? &work->staging.columns : NULL, &work->columns);
    ingot_use_dialect(scope, own);
    return size_decimals(self, work, &actual);
}

/* A stored query cannot have rows deleted from it, so its rules are counted on the query, and those
 * that drop rows become a part of it. */
static ingot_status fuse_rules(job *self, stage_work *work)
{
    ingot_scope *scope = self->ctx.scope;
    const char *from = ingot_sql(scope, "%Q", work->staging.query);
    const char *scan = rules_scan(scope, self->node, &self->ctx.expectations, &work->columns, from);
    const char *keeps = rules_keep_condition(scope, &self->ctx.expectations);
    if (scan == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(ingot_query(self->ctx.adapter, scan, &work->counts));
    if (keeps != NULL) {
        work->staging.query = ingot_sql(scope, "SELECT * FROM %s AS %I WHERE %s", from,
                                        self->ctx.destination->name, keeps);
    }
    return judge_rules(self, work->counts);
}

static ingot_status fill_from_query(job *self, stage_work *work)
{
    const bool is_raw = (work->flags & INGOT_RAW) != 0;
    const bool as_view = (work->flags & (INGOT_AS_VIEW | INGOT_AS_NATIVE_VIEW)) != 0;
    const bool binds =
        contract_constrains(self->node) || (as_view && self->node->columns.count > 0);
    ingot_relation *relation = work->staging.relation;
    if (!is_raw && binds) {
        INGOT_TRY(bind_contract(self, work, as_view));
    }
    if (!is_raw && as_view) {
        INGOT_TRY(fuse_rules(self, work));
    }
    relation->query = as_view ? work->staging.query : NULL;
    if ((work->flags & INGOT_AS_VIEW) == 0) {
        return store(self, work);
    }
    relation->schema = NULL;
    relation->kind = INGOT_QUERY;
    relation->sql = ingot_sql(self->ctx.scope, "%Q", relation->query);
    self->columns = columns_copy(self->lasting, &work->columns);
    return INGOT_OK;
}

ingot_status stage_query(ingot_ctx *ctx, const char *sql, uint32_t flags,
                         const ingot_relation **staged)
{
    job *self = job_of(ctx);
    if (ingot_equal(sql, ctx->sql)) {
        INGOT_TRY(render_service(ctx, NULL, &sql));
    }
    const int32_t purpose = (flags & INGOT_AS_NATIVE_VIEW) ? INGOT_STAGE_NATIVE_VIEW
                            : (flags & INGOT_DELTA)        ? INGOT_STAGE_DELTA
                                                           : INGOT_STAGE_TABLE;
    stage_work work = {
        .flags = flags,
        .source = (flags & INGOT_RAW) != 0 ? ctx->adapter : ctx->query_adapter,
        .staging = new_staging(self, ctx->adapter, purpose),
    };
    const ingot_dialect *own = connection_use_dialect(work.source);
    work.staging.query = lexer_strip_semicolon(ctx->scope, sql);
    ingot_use_dialect(ctx->scope, own);
    *staged = work.staging.relation;
    return job_locate(self, fill_from_query(self, &work));
}

ingot_status stage_stream(job *self, struct ArrowArrayStream *stream, const ingot_columns *columns,
                          const ingot_relation **staged)
{
    stage_work work = {.source = self->ctx.adapter,
                       .staging = new_staging(self, self->ctx.adapter, INGOT_STAGE_TABLE),
                       .columns = *columns};
    work.staging.stream = stream;
    work.staging.columns = *columns;
    *staged = work.staging.relation;
    const ingot_status status = store(self, &work);
    if (stream->release != NULL) {
        stream->release(stream);
    }
    return status;
}
