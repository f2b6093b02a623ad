#include "tasks/lifetime.h"

#include "execute/gate/gate.h"
#include "execute/gate/guard.h"
#include "execute/transaction.h"
#include "services/changes/services.h"
#include "services/cursor/services.h"
#include "services/services.h"
#include "services/sized_services.h"
#include "services/write/writes.h"
#include "sql/lexer.h"

static void log_for_connection(void *argument, int32_t level, const char *message)
{
    ingot_ctx *ctx = argument;
    ctx->services->log(ctx, level, message);
}

static const char *fingerprint_of(ingot_scope *scope, const node *model)
{
    const endpoint *engine = model->engine != NULL ? model->engine : model->endpoint;
    const ingot_dialect *own = ingot_use_dialect(scope, engine->adapter->sql_dialect);
    const char *fingerprint = lexer_fingerprint(scope, model->query ? model->query->text : "");
    ingot_use_dialect(scope, own);
    return fingerprint;
}

static void fill_ctx(job *self)
{
    const node *model = self->node;
    const project *loaded = self->run->compiled->project;
    const ingot_value *config = ingot_get(model->header, "config");
    const ingot_value *empty = ingot_new_value(self->lasting, INGOT_MAPPING);
    self->ctx = (ingot_ctx){
        .size = sizeof self->ctx,
        .services = &context_services,
        .writes = &write_services,
        .cursors = &cursor_services,
        .changes = &change_services,
        .scope = self->lasting,
        .data = model->materialization != NULL ? model->materialization->data : NULL,
        .run_audits = gate_run_audits,
        .model = model->name,
        .sql = "",
        .config = config != NULL ? config : empty,
        .options = model->header,
        .declared_columns = model->columns,
        .unique_key = model->unique_key,
        .expectations = model->expectations,
        .destination = place_of(self->run, model),
        .fingerprint = fingerprint_of(self->lasting, model),
        .full_refresh = self->run->options.full_refresh,
        .immediate = model->immediate,
        .audited = model->audits.count > 0 && !self->run->options.no_audits,
        .planning = self->run->task->is_dry_run,
        .settings = &loaded->settings,
        .project = loaded->document,
        .vars = loaded->vars != NULL ? loaded->vars : empty,
        .arguments = self->run->arguments,
        .started_at = self->run->started_at,
    };
}

job *job_open(shared_run *run, connection_set *connections, ingot_scope *results, outcome *result)
{
    ingot_scope *lasting = ingot_open_scope(results);
    ingot_use_dialect(lasting, result->node->endpoint->adapter->sql_dialect);
    job *self = INGOT_NEW(lasting, job);
    *self = (job){.node = result->node,
                  .run = run,
                  .connections = connections,
                  .outcome = result,
                  .results = results,
                  .lasting = lasting};
    fill_ctx(self);
    sized_services_install(&self->ctx);
    ledger_open(self);
    connection_set_lend(connections, &(borrower){
                                         .scope = lasting,
                                         .log = log_for_connection,
                                         .guard = guard_operation,
                                         .argument = &self->ctx,
                                         .logs_statements = run->options.verbose,
                                         .round_trips = &result->round_trips,
                                         .interceptor = run->interceptor,
                                     });
    return self;
}

void job_close(job *self, ingot_status status)
{
    outcome *result = self->outcome;
    while (self->ledger->outer != NULL) {
        transaction_rollback(&self->ctx);
    }
    ledger_close(self);
    result->status = status == INGOT_OK ? OUTCOME_SUCCESS : OUTCOME_FAILED;
    if (status != INGOT_OK) {
        job_record_failure(self);
    }
    connection_set_return(self->connections);
    ingot_close_scope(self->lasting);
}
