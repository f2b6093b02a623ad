#include "execute/job.h"

#include "execute/gate/gate.h"
#include "execute/gate/guard.h"
#include "execute/publish/replication.h"
#include "execute/services.h"
#include "execute/transaction.h"
#include "sql/lexer.h"
#include "state/records.h"
#include "state/working.h"

static void log_for_connection(void *argument, int32_t level, const char *message)
{
    ingot_ctx *ctx = argument;
    ctx->services->log(ctx, level, message);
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
        .writes = self->run->writes,
        .cursors = self->run->cursors,
        .changes = self->run->changes,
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
        .destination = model->relation,
        .fingerprint = lexer_fingerprint(self->lasting, model->query ? model->query->text : ""),
        .full_refresh = shared_has_flag(self->run, "full_refresh"),
        .immediate = model->immediate,
        .audited = model->audits.count > 0 && !shared_has_flag(self->run, "no_audits"),
        .planning = self->run->task == TASK_PLAN || self->run->task == TASK_CHECK,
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
    job *self = INGOT_NEW(lasting, job);
    *self = (job){.node = result->node,
                  .run = run,
                  .connections = connections,
                  .outcome = result,
                  .results = results,
                  .lasting = lasting};
    fill_ctx(self);
    ledger_open(self);
    connection_set_lend(connections, &(borrower){
                                         .scope = lasting,
                                         .log = log_for_connection,
                                         .guard = guard_operation,
                                         .argument = &self->ctx,
                                         .logs_statements = shared_has_flag(run, "verbose"),
                                         .round_trips = &result->round_trips,
                                         .interceptor = run->interceptor,
                                     });
    return self;
}

ingot_status job_connect(job *self)
{
    INGOT_TRY(connection_set_get(self->connections, self->node->endpoint, &self->ctx.adapter));
    const endpoint *engine = self->node->engine != NULL ? self->node->engine : self->node->endpoint;
    return connection_set_get(self->connections, engine, &self->ctx.query_adapter);
}

ingot_status job_connection_to(job *self, const endpoint *where, ingot_connection **connection)
{
    *connection = self->ctx.adapter;
    return where == self->node->endpoint ? INGOT_OK
                                         : connection_set_get(self->connections, where, connection);
}

void job_find_absent(job *self)
{
    self->found_absent = true;
    self->ctx.existing = NULL;
    self->ctx.previous_materialization = NULL;
    self->ctx.query_changed = false;
    self->ctx.inherits_rows = false;
    protection_note_created(self->ledger->scope, self->ledger->record);
    self->ledger->record_changed = true;
}

ingot_status job_learn(job *self, const ingot_relation *inspected, const ingot_records *records)
{
    ingot_ctx *ctx = &self->ctx;
    ledger *book = self->ledger;
    ingot_value *record = NULL;
    ingot_value *working = NULL;
    INGOT_TRY(state_parse(ctx->scope, records, RECORD_DESTINATION, &record));
    INGOT_TRY(working_read(ctx->scope, records, &working));
    book->record = ingot_copy_value(book->scope, record);
    book->working = ingot_copy_value(book->scope, working);
    book->stored_digest = ledger_digest(ctx->scope, record);
    INGOT_TRY(guard_move(self, inspected));
    if (inspected->kind == INGOT_ABSENT) {
        job_find_absent(self);
        return INGOT_OK;
    }
    protection_note_found(book->scope, book->record, records, inspected);
    protection_note_started(book->scope, book->record, self->node, inspected);
    const char *fingerprint = ingot_get_text(record, "fingerprint", ctx->fingerprint);
    ctx->existing = inspected;
    ctx->previous_materialization = ingot_get_text(record, "materialization", NULL);
    /* A shared table's record has the query of whichever model wrote last. */
    const bool is_anothers = (self->node->traits & INGOT_SHARES_DESTINATION) != 0 &&
                             !ingot_is(record, "model", ctx->model);
    ctx->query_changed = !is_anothers && !ingot_equal(fingerprint, ctx->fingerprint);
    ctx->inherits_rows = protection_keeps_rows(record, self->node);
    INGOT_TRY(guard_destination(self, INTENT_BUILD));
    return self->claimed ? replication_ready(self) : INGOT_OK;
}

/* The offset in `text` of the statement's faulty byte, if the statement holds `text` there. */
static bool find_fault(const ingot_error *error, const char *text, size_t *offset)
{
    const char *faulty = error->statement + error->position - 1;
    const size_t length = strlen(text);
    for (const char *at = strstr(error->statement, text); length > 0 && at != NULL && at <= faulty;
         at = strstr(at + 1, text)) {
        /* "Unexpected end" is reported at what the host wrote just after the user's text. */
        if (faulty <= at + length + 1) {
            *offset = faulty < at + length ? (size_t)(faulty - at) : length - 1;
            return true;
        }
    }
    return false;
}

static void locate(const job *self, ingot_error *error)
{
    if (error->place.file != NULL || error->statement == NULL) {
        return;
    }
    const bool positioned =
        error->position > 0 && (size_t)error->position <= strlen(error->statement) + 1;
    size_t offset = 0;
    for (size_t i = self->rendered.count; positioned && i-- > 0;) {
        if (find_fault(error, self->rendered.items[i]->text, &offset)) {
            error->place = template_place(self->rendered.items[i], offset);
            return;
        }
    }
    for (size_t i = self->rendered.count; i-- > 0;) {
        const sql_template *sql = self->rendered.items[i];
        if (sql->length > 0 && strstr(error->statement, sql->text) != NULL) {
            error->place =
                template_place(sql, (size_t)(lexer_next_code(sql->text).start - sql->text));
            return;
        }
    }
}

ingot_status job_locate(job *self, ingot_status status)
{
    if (status != INGOT_OK && self->ctx.scope->error != NULL) {
        locate(self, self->ctx.scope->error);
    }
    return status;
}

static void add_error(job *self, const ingot_error *error)
{
    ingot_error *copy = error_copy(self->results, error);
    locate(self, copy);
    if (copy->place.file == NULL) {
        copy->place = self->node->place;
    }
    INGOT_PUSH(self->results, self->outcome->errors, copy);
}

ingot_status job_take_errors(job *self, const diagnostics *found)
{
    for (size_t i = 0; i < found->errors.count; i++) {
        add_error(self, found->errors.items[i]);
    }
    return found->errors.count > 0 ? INGOT_FAILED : INGOT_OK;
}

ingot_status job_fail_with(job *self, const diagnostics *found)
{
    ingot_scope *scope = self->ctx.scope;
    ingot_buffer others = ingot_new_buffer(scope);
    for (size_t i = 1; i < found->errors.count; i++) {
        ingot_separate(&others, "\n");
        ingot_append_format(&others, "also: %s", found->errors.items[i]->message);
    }
    ingot_copy_error(scope, found->errors.items[0]);
    return others.length > 0 ? ingot_set_detail(scope, others.text) : INGOT_FAILED;
}

static void record_failure(job *self)
{
    ingot_scope *scope = self->ctx.scope;
    if (scope->error == NULL && self->outcome->errors.count > 0) {
        return;
    }
    if (scope->error == NULL) {
        ingot_fail(scope, "plugin_error", "materialization \"%s\" failed without saying why",
                   self->node->materialized);
    }
    if (self->outcome->published) {
        scope->error->message =
            ingot_format(scope, "%s (after data was published)", scope->error->message);
    }
    add_error(self, scope->error);
}

void job_close(job *self, ingot_status status)
{
    outcome *result = self->outcome;
    ledger_close(self);
    result->status = status == INGOT_OK ? OUTCOME_SUCCESS : OUTCOME_FAILED;
    if (status != INGOT_OK) {
        record_failure(self);
    }
    connection_set_return(self->connections);
    ingot_close_scope(self->lasting);
}
