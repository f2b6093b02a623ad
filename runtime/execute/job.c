#include "execute/job.h"

#include "sql/lexer.h"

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

void job_record_failure(job *self)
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

void job_log_warnings(ingot_ctx *ctx, const error_list *warnings)
{
    for (size_t i = 0; i < warnings->count; i++) {
        const ingot_error *warning = warnings->items[i];
        ingot_log(ctx, INGOT_LOG_WARNING, "%s:%d: %s; %s", warning->place.file, warning->place.line,
                  warning->message, warning->hint);
    }
}

void job_report_method(ingot_ctx *ctx, const ingot_method *method)
{
    if (method->name != NULL) {
        ingot_report_text(ctx, "promotion_method", method->name);
        ingot_report_text(ctx, "promotion_reason", method->reason);
    }
}
