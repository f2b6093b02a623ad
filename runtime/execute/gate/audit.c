#include "execute/gate/audit.h"

#include "base/text.h"
#include "execute/query/describe.h"

render_request audit_request(const job *self, const char *rows)
{
    return (render_request){
        .connection = self->ctx.adapter, .endpoint = self->node->endpoint, .subject = rows};
}

static bool is_due(const job *self, const audit *which, audit_moment moment)
{
    if (moment == AUDITS_SINGULAR) {
        return outcome_has_due(self->outcome, which);
    }
    if (moment == AUDITS_ALL || which->deferred) {
        return moment == AUDITS_ALL ? !which->delta_only : moment == AUDITS_DEFERRED;
    }
    if (moment == AUDITS_DELTA) {
        return which->on_delta;
    }
    /* An audit that is only for deltas runs at the end if no delta was audited, since all of the
     * relation's rows are then new. */
    return moment == AUDITS_FINAL && !(which->delta_only && self->audited_delta);
}

/* Sets `*exist` to whether all that a singular audit reads exists. It may name a model that neither
 * this run nor an earlier one has built. */
static ingot_status find_inputs(job *self, const audit *which, bool *exist)
{
    *exist = true;
    for (size_t i = 0; *exist && which->singular && i < which->inputs.count; i++) {
        const node *input = which->inputs.items[i];
        ingot_connection *connection = NULL;
        if (input->selected || input->kind == NODE_SOURCE) {
            continue;
        }
        const ingot_relation *place = place_of(self->run, input);
        ingot_relation *found = ingot_new_relation(self->ctx.scope, place->schema, place->name);
        INGOT_TRY(job_connection_to(self, input->endpoint, &connection));
        INGOT_TRY(connection->engine->inspect(connection, &(ingot_relations){&found, 1, 0}));
        *exist = found->kind != INGOT_ABSENT;
    }
    return INGOT_OK;
}

static const char *aliased(ingot_scope *scope, const node *model, const char *rows)
{
    return ingot_sql(scope, "%s AS %I", rows, model->relation->name);
}

ingot_status audit_make_probe(job *self, const node *model, const audit *which,
                              const render_request *request, audit_probe *probe)
{
    ingot_scope *scope = self->ctx.scope;
    audit_subject subject = {.from = aliased(scope, model, request->subject),
                             .columns = request->columns,
                             .other = request->subject};
    if (which->sql != NULL) {
        INGOT_TRY(render_template(self, which->sql, request, &subject.user_sql));
    }
    if (which->other != NULL && which->other != model) {
        INGOT_TRY(render_input(self, which->other, request, &subject.other));
    }
    if (which->kind == AUDIT_RELATIONSHIPS) {
        INGOT_TRY(error_locate(
            scope,
            describe_relation(self, request->connection, subject.other, &subject.other_columns),
            which->place));
    }
    return audit_prepare(scope, which, &subject, probe);
}

static bool has_columns(ingot_scope *scope, const ingot_columns *columns, const audit *which)
{
    const ingot_names names = audit_column_names(scope, which);
    for (size_t i = 0; i < names.count; i++) {
        if (ingot_find_column(columns, names.items[i]) == NULL) {
            return false;
        }
    }
    return true;
}

ingot_status run_audits_at(job *self, const node *model, audit_moment moment,
                           const render_request *request, ingot_audit_results *results)
{
    ingot_scope *scope = self->ctx.scope;
    INGOT_LIST(const audit *) due = {0};
    for (size_t i = 0; i < model->audits.count && !self->run->options.no_audits; i++) {
        bool runs = is_due(self, model->audits.items[i], moment);
        INGOT_TRY(runs ? find_inputs(self, model->audits.items[i], &runs) : INGOT_OK);
        if (runs) {
            INGOT_PUSH(scope, due, model->audits.items[i]);
        }
    }
    if (due.count == 0) {
        return INGOT_OK;
    }
    /* The columns seen while staging usually spare a look-up. */
    ingot_columns columns = model == self->node ? self->columns : (ingot_columns){0};
    bool known = true;
    for (size_t i = 0; i < due.count; i++) {
        known &= has_columns(scope, &columns, due.items[i]);
    }
    if (!known) {
        INGOT_TRY(describe_relation(self, request->connection, request->subject, &columns));
    }
    render_request with_columns = *request;
    with_columns.columns = &columns;

    audit_probes probes = {0};
    for (size_t i = 0; i < due.count; i++) {
        /* A delta lacks the columns that its materialization adds; the final audit has them. */
        if (moment == AUDITS_DELTA && !has_columns(scope, &columns, due.items[i])) {
            continue;
        }
        audit_probe probe;
        INGOT_TRY(audit_make_probe(self, model, due.items[i], &with_columns, &probe));
        INGOT_PUSH(scope, probes, probe);
    }
    return job_locate(self, audits_run(request->connection, &probes,
                                       aliased(scope, model, request->subject), results));
}

/* Comparing pointers is enough, because a result shares its name and place with its audit. */
static bool of_same_audit(const ingot_audit_result *left, const ingot_audit_result *right)
{
    return left->name == right->name && left->column == right->column &&
           left->place.line == right->place.line && left->place.column == right->place.column;
}

/* An audit may run on many deltas and partitions; the report shows its worst result. */
static void keep_worst(job *self, const ingot_audit_results *results)
{
    ingot_audit_results *kept = &self->outcome->audits;
    for (size_t i = 0; i < results->count; i++) {
        const ingot_audit_result *result = results->items[i];
        size_t at = 0;
        while (at < kept->count && !of_same_audit(kept->items[at], result)) {
            at++;
        }
        if (at == kept->count) {
            INGOT_PUSH(self->results, *kept, audit_result_copy(self->results, result));
        } else if (result->row_count > kept->items[at]->row_count) {
            kept->items[at] = audit_result_copy(self->results, result);
        }
    }
}

void audit_clear_failures(job *self, const ingot_audit_results *results)
{
    ingot_audit_results *kept = &self->outcome->audits;
    for (size_t i = 0; i < results->count; i++) {
        const ingot_audit_result *result = results->items[i];
        for (size_t at = 0; result->outcome == INGOT_AUDIT_PASS && at < kept->count; at++) {
            const ingot_audit_result *earlier = kept->items[at];
            if (earlier->outcome == INGOT_AUDIT_ERROR && of_same_audit(earlier, result)) {
                ingot_log(&self->ctx, INGOT_LOG_WARNING,
                          "audit \"%s\" found %s at first, and passed on later rows", result->name,
                          text_plural(self->ctx.scope, earlier->row_count, "bad row"));
                kept->items[at] = audit_result_copy(self->results, result);
            }
        }
    }
}

ingot_status audit_collect(job *self, audit_moment moment, const char *rows,
                           ingot_audit_results *results)
{
    const render_request request = audit_request(self, rows);
    *results = (ingot_audit_results){0};
    INGOT_TRY(run_audits_at(self, self->node, moment, &request, results));
    self->audited_delta |= moment == AUDITS_DELTA;
    keep_worst(self, results);
    return INGOT_OK;
}

ingot_status audit_require(job *self, audit_moment moment, const char *rows)
{
    ingot_audit_results results;
    INGOT_TRY(audit_collect(self, moment, rows, &results));
    return audits_judge(self->ctx.scope, self->node->name, &results);
}
