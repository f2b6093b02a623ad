#include "services/services.h"

#include "execute/gate/gate.h"
#include "execute/gate/guard.h"
#include "execute/gate/implicit.h"
#include "execute/publish/stage.h"
#include "execute/query/describe.h"
#include "execute/query/render.h"
#include "execute/transaction.h"
#include "state/ownership.h"

static ingot_status scoped(ingot_ctx *ctx, ingot_step step, void *argument)
{
    job *self = job_of(ctx);
    ingot_scope *outer = ctx->scope;
    ingot_scope *inner = ingot_open_scope(outer);
    const size_t rendered = self->rendered.count;
    ctx->scope = inner;
    connection_set_use_scope(self->connections, inner);

    ingot_status status = step(ctx, argument);
    /* What is still queued may have its rows in the scope that is about to close. */
    if (status == INGOT_OK) {
        status = ingot_flush(ctx->adapter);
    } else {
        ingot_error *cause = inner->error;
        ingot_flush(ctx->adapter);
        inner->error = cause;
    }
    if (job_locate(self, status) != INGOT_OK) {
        ingot_copy_error(outer, inner->error);
    }
    self->rendered.count = rendered;
    ctx->scope = outer;
    connection_set_use_scope(self->connections, outer);
    ingot_close_scope(inner);
    return status;
}

static void count_rows(ingot_ctx *ctx, int64_t rows)
{
    ledger *book = job_of(ctx)->ledger;
    book->rows = (book->rows < 0 ? 0 : book->rows) + rows;
    book->written |= rows > 0;
}

static void mark_written(ingot_ctx *ctx)
{
    job_of(ctx)->ledger->written = true;
}

static void report(ingot_ctx *ctx, const char *key, const ingot_value *value)
{
    job *self = job_of(ctx);
    ingot_put(self->results, self->outcome->fields, key, ingot_copy_value(self->results, value));
}

static void write_log(ingot_ctx *ctx, int32_t level, const char *message)
{
    job *self = job_of(ctx);
    if (level == INGOT_LOG_DEBUG && !self->run->options.verbose) {
        return;
    }
    if (level == INGOT_LOG_NOTICE && !shared_map_add(self->run->shown_notices, message)) {
        return;
    }
    INGOT_PUSH(self->results, self->outcome->log,
               (log_line){level, ingot_copy(self->results, message)});
}

static void progress(ingot_ctx *ctx, const char *message, int64_t done, int64_t total)
{
    const job *self = job_of(ctx);
    self->run->progress(self->run->argument, self->node, message, done, total);
}

static ingot_status call_function(ingot_ctx *ctx, const char *name, const ingot_values *arguments,
                                  ingot_value **result)
{
    return functions_call(job_of(ctx)->run->compiled->functions, ctx->scope, name, arguments,
                          result);
}

static bool may_capture(ingot_ctx *ctx, const ingot_relation *table)
{
    const job *self = job_of(ctx);
    return ownership_allows_capture(self->run->compiled, self->node->endpoint, table);
}

static bool cancelled(const ingot_ctx *ctx)
{
    return pool_is_cancelled(job_of(ctx)->run->pool);
}

const ingot_services context_services = {
    .size = sizeof context_services,
    .render = render_service,
    .describe = describe_model,
    .compare = describe_findings,
    .inspect = inspect_relation,
    .stage = gate_stage,
    .find_shadow = find_shadow,
    .discard = gate_discard,
    .audit_delta = gate_audit_delta,
    .set_audited = gate_set_audited,
    .promote = gate_promote,
    .alter = gate_alter,
    .needs_rebuild = needs_rebuild,
    .begin = transaction_begin,
    .commit = transaction_commit,
    .rollback = transaction_rollback,
    .transact = transaction_run,
    .scoped = scoped,
    .state = transaction_state,
    .set_state = transaction_set_state,
    .count_rows = count_rows,
    .mark_written = mark_written,
    .report = report,
    .log = write_log,
    .progress = progress,
    .call_function = call_function,
    .may_capture = may_capture,
    .cancelled = cancelled,
    .may_rebuild = guard_may_rebuild,
    .change = implicit_change,
    .run_sql = implicit_run_sql,
};
