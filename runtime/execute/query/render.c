#include "execute/query/render.h"

#include "checks/contract.h"
#include "checks/conversion.h"
#include "checks/sizing.h"
#include "connection/own_dialect.h"
#include "execute/query/file_sources.h"
#include "execute/query/function_results.h"
#include "execute/query/inspect.h"
#include "execute/working_tables.h"
#include "sql/dialect.h"

typedef struct filling {
    job *job;
    const render_request *request;
    ingot_status status;
} filling;

render_request render_for_query(const job *self)
{
    const node *model = self->node;
    return (render_request){.connection = self->ctx.query_adapter,
                            .endpoint = model->engine != NULL ? model->engine : model->endpoint};
}

/* Returns the dialect to put back. */
static const ingot_dialect *use_dialect_of(const job *self, const render_request *request)
{
    return ingot_use_dialect(self->ctx.scope, request->endpoint->adapter->sql_dialect);
}

static const char *standard_type(int32_t family)
{
    static const char *const types[] = {
        [INGOT_FAMILY_BOOLEAN] = "BOOLEAN",
        [INGOT_FAMILY_INTEGER] = "BIGINT",
        [INGOT_FAMILY_FLOAT] = "DOUBLE PRECISION",
        [INGOT_FAMILY_DECIMAL] = "NUMERIC",
        [INGOT_FAMILY_BYTES] = "BYTEA",
        [INGOT_FAMILY_DATE] = "DATE",
        [INGOT_FAMILY_TIME] = "TIME",
        [INGOT_FAMILY_TIMESTAMP] = "TIMESTAMP",
        [INGOT_FAMILY_TIMESTAMP_TZ] = "TIMESTAMP WITH TIME ZONE",
        [INGOT_FAMILY_INTERVAL] = "INTERVAL",
        [INGOT_FAMILY_UUID] = "UUID",
        [INGOT_FAMILY_JSON] = "JSON",
    };
    return (size_t)family < INGOT_COUNT(types) && types[family] != NULL ? types[family] : "TEXT";
}

const char *render_empty(ingot_scope *scope, const ingot_columns *columns, bool foreign)
{
    ingot_buffer outputs = ingot_new_buffer(scope);
    for (size_t i = 0; i < columns->count; i++) {
        const ingot_column *column = columns->items[i];
        const char *type = column->type;
        if (foreign || type == NULL) {
            type = dialect_type(scope->dialect, standard_type(ingot_scalar_family(column)));
            type =
                column->family == INGOT_FAMILY_LIST ? ingot_sql(scope, "%{list}(%s)", type) : type;
        }
        ingot_separate(&outputs, ", ");
        ingot_append_sql(&outputs, "CAST(NULL AS %s) AS %I", type, column->name);
    }
    return ingot_sql(scope, "(SELECT %s WHERE FALSE)", outputs.text);
}

/* A cast to text of a limited length would cut values in silence. */
static const char *cast_type(ingot_scope *scope, const ingot_column *column)
{
    const bool is_text = column->family == INGOT_FAMILY_TEXT;
    const bool of_text =
        column->family == INGOT_FAMILY_LIST && column->element_family == INGOT_FAMILY_TEXT;
    return (is_text || of_text) && strchr(ingot_base_type(column), '(') != NULL
               ? ingot_sql(scope, of_text ? "%{list}(%{varchar})" : "%{varchar}")
               : column->type;
}

/* Casts a source's column to a NUMERIC that is sized to its values, which are measured once a run.
 * A view may read other values later, so the cast also checks that no digits are lost. */
static ingot_status cast_unsized(job *self, const node *source, ingot_connection *connection,
                                 const char *from, const ingot_column *given,
                                 const ingot_column *wanted, const char **value)
{
    ingot_scope *scope = self->ctx.scope;
    const char *key = ingot_sql(scope, "%I.%I", source->name, given->name);
    const ingot_columns *known = shared_map_find(self->run->measured_sizes, key);
    if (known == NULL) {
        ingot_column *measured = INGOT_CLONE(scope, ingot_column, wanted);
        INGOT_TRY(sizing_measure(connection, from, given, measured));
        known = remember_columns(self->run->measured_sizes, key,
                                 &(ingot_columns){(const ingot_column *[]){measured}, 1, 0});
    }
    const ingot_column *sized = known->items[0];
    const ingot_column *read = sizing_prepare(scope, given, value);
    *value = ingot_sql(scope, "CAST(%s AS %s)",
                       conversion_to_undeclared(connection, read, sized, *value), sized->type);
    return INGOT_OK;
}

static ingot_status cast_column(job *self, const node *source, ingot_connection *connection,
                                const char *from, const ingot_column *given,
                                const ingot_column *wanted, const char **value)
{
    ingot_scope *scope = self->ctx.scope;
    *value = ingot_sql(scope, "%I", given->name);
    if (sizing_applies(ingot_find_column(&source->columns, given->name), wanted) &&
        sizing_must_measure(connection, given, wanted)) {
        return cast_unsized(self, source, connection, from, given, wanted, value);
    }
    *value =
        ingot_sql(scope, "CAST(%s AS %s)", conversion_to_declared(scope, given, wanted, *value),
                  cast_type(scope, wanted));
    return INGOT_OK;
}

/* Casts the typed columns of a source, if the engine does not have them in those types already. */
static ingot_status cast_source(job *self, const node *source, ingot_connection *connection,
                                const char **from)
{
    ingot_scope *scope = self->ctx.scope;
    /* The query of a source's files changes with them. */
    const char *key = ingot_format(scope, "%s %s", source->name, ingot_digest(scope, *from));
    ingot_columns declared = {0};
    ingot_columns actual = {0};
    diagnostics found = {0};
    INGOT_TRY(resolve_types(self, connection, source->endpoint, &source->columns, &declared));
    const ingot_columns *known = shared_map_find(self->run->source_columns, key);
    if (known == NULL) {
        INGOT_TRY(describe_relation(self, connection, *from, &actual));
        known = remember_columns(self->run->source_columns, key, &actual);
    }
    actual = *known;
    if (!contract_check_names(scope, source, &actual, &found)) {
        return job_fail_with(self, &found);
    }

    const ingot_columns typed = contract_apply(scope, &declared, &actual);
    ingot_buffer outputs = ingot_new_buffer(scope);
    bool casts = false;
    for (size_t i = 0; i < typed.count; i++) {
        const ingot_column *column = typed.items[i];
        ingot_separate(&outputs, ", ");
        if (!ingot_equal(column->type, actual.items[i]->type)) {
            const char *value = NULL;
            INGOT_TRY(
                cast_column(self, source, connection, *from, actual.items[i], column, &value));
            ingot_append_sql(&outputs, "%s AS ", value);
            casts = true;
        }
        ingot_append_sql(&outputs, "%I", column->name);
    }
    if (casts) {
        *from = ingot_sql(scope, "(SELECT %s FROM %s AS %I)", outputs.text, *from,
                          source->relation->name);
    }
    return INGOT_OK;
}

static bool has_typed_column(const node *input)
{
    for (size_t i = 0; i < input->columns.count; i++) {
        if (input->columns.items[i]->type != NULL) {
            return true;
        }
    }
    return false;
}

/* As render_input, for a request on the node's own endpoint. */
static ingot_status read_at_home(job *self, const node *input, const render_request *request,
                                 const char **from)
{
    *from = place_of(self->run, input)->sql;
    if (input->kind != NODE_SOURCE) {
        return INGOT_OK;
    }
    if (file_sources_judges(input, request->connection)) {
        const bool stored = request->stored || self->node->kind == NODE_FUNCTION ||
                            (self->node->traits & INGOT_MAKES_VIEW) != 0;
        INGOT_TRY(file_sources_read(self, input, request->connection, stored, from));
        *from = ingot_sql(self->ctx.scope, "%Q", *from);
    } else if (input->query != NULL) {
        const render_request plain = {request->connection, request->endpoint, request->stand_ins,
                                      request->binding, .stored = request->stored};
        INGOT_TRY(render_template(self, input->query, &plain, from));
        *from = ingot_sql(self->ctx.scope, "%Q", *from);
    }
    return has_typed_column(input) ? cast_source(self, input, request->connection, from) : INGOT_OK;
}

static ingot_status read_from_afar(job *self, const node *input, const render_request *request,
                                   const char **from)
{
    for (size_t i = 0; i < self->copies.count; i++) {
        const copied_input *known = &self->copies.items[i];
        if (known->node == input && known->connection == request->connection) {
            *from = known->copy->sql;
            return INGOT_OK;
        }
    }
    render_request home = {.endpoint = input->endpoint, .binding = request->binding};
    INGOT_TRY(job_connection_to(self, input->endpoint, &home.connection));
    const ingot_dialect *own = connection_use_dialect(home.connection);
    const ingot_status status = read_at_home(self, input, &home, from);
    ingot_use_dialect(self->ctx.scope, own);
    INGOT_TRY(status);
    if (!self->ctx.planning) {
        return copy_input(self, input, home.connection, *from, request->connection, from);
    }
    ingot_columns columns = {0};
    INGOT_TRY(describe_relation(self, home.connection, *from, &columns));
    *from = render_empty(self->ctx.scope, &columns, true);
    return INGOT_OK;
}

static ingot_status read_input(job *self, const node *input, const render_request *request,
                               const char **from)
{
    ingot_scope *scope = self->ctx.scope;
    const bool foreign = input->endpoint != request->endpoint;
    const ingot_columns *shape = &self->run->shapes[input->index];
    *from =
        request->stand_ins == NULL ? NULL : ingot_map_get(scope, request->stand_ins, input->name);
    if (*from != NULL) {
        return INGOT_OK;
    }
    /* A plan reads what exists, but a relation of another engine would have to be copied first. */
    if (shape->count > 0 && (request->binding || foreign)) {
        *from = render_empty(scope, shape, input->endpoint->adapter != request->endpoint->adapter);
        return INGOT_OK;
    }
    return foreign ? read_from_afar(self, input, request, from)
                   : read_at_home(self, input, request, from);
}

ingot_status render_input(job *self, const node *input, const render_request *request,
                          const char **from)
{
    const ingot_dialect *own = use_dialect_of(self, request);
    const ingot_status status = read_input(self, input, request, from);
    ingot_use_dialect(self->ctx.scope, own);
    return status;
}

static const char *fill_reference(filling *self, const sql_template *sql, const sql_hole *hole)
{
    ingot_scope *scope = self->job->ctx.scope;
    const node *input = ingot_map_get(scope, self->job->run->compiled->by_name, hole->name);
    const ingot_rendering *values = self->request->values;
    const char *from = NULL;
    if (self->status == INGOT_OK) {
        self->status = render_input(self->job, input, self->request, &from);
    }
    if (self->status != INGOT_OK) {
        return NULL;
    }
    const char *filter = ingot_get_text(values != NULL ? values->filters : NULL, hole->name, NULL);
    if (filter != NULL) {
        from = ingot_sql(scope, "(SELECT * FROM %s AS %I WHERE %s)", from, input->relation->name,
                         filter);
    }
    return from == input->relation->sql ? NULL : template_stand_in(scope, sql, hole, from);
}

static const char *fill_value(const filling *self, const sql_hole *hole)
{
    const ingot_rendering *values = self->request->values;
    if (values == NULL) {
        return NULL;
    }
    if (hole->kind != HOLE_PLACEHOLDER) {
        return hole->kind == HOLE_CURSOR_START ? values->cursor_start : values->cursor_end;
    }
    const ingot_value *defaults = ingot_get(self->job->node->header, "placeholders");
    return ingot_get_text(values->placeholders, hole->name,
                          ingot_get_text(defaults, hole->name, "NULL"));
}

static const char *fill_hole(void *argument, const sql_template *sql, const sql_hole *hole)
{
    filling *self = argument;
    ingot_scope *scope = self->job->ctx.scope;
    const render_request *request = self->request;
    if (hole->kind == HOLE_REFERENCE) {
        return fill_reference(self, sql, hole);
    }
    if (hole->kind == HOLE_SUBJECT) {
        return request->subject == NULL ? NULL
                                        : template_stand_in(scope, sql, hole, request->subject);
    }
    if (hole->kind == HOLE_COLUMN) {
        const ingot_column *column =
            request->columns == NULL ? NULL : ingot_find_column(request->columns, hole->name);
        return column == NULL ? NULL : ingot_sql(scope, "%I", column->name);
    }
    return fill_value(self, hole);
}

ingot_status render_template(job *self, const sql_template *sql, const render_request *request,
                             const char **text)
{
    filling state = {self, request, INGOT_OK};
    const ingot_dialect *own = use_dialect_of(self, request);
    const sql_template *filled = template_fill(self->ctx.scope, sql, fill_hole, &state);
    ingot_use_dialect(self->ctx.scope, own);
    INGOT_PUSH(self->lasting, self->rendered, filled);
    *text = filled->text;
    return state.status;
}

ingot_status render_expectations(job *self, const node *model, const render_request *request,
                                 ingot_expectations *rules)
{
    *rules = (ingot_expectations){0};
    for (size_t i = 0; i < model->expectations.count; i++) {
        ingot_expectation *rule = INGOT_NEW(self->ctx.scope, ingot_expectation);
        *rule = *model->expectations.items[i];
        INGOT_TRY(
            render_template(self, model->expectation_sql.items[i], request, &rule->expression));
        INGOT_PUSH(self->ctx.scope, *rules, rule);
    }
    return INGOT_OK;
}

ingot_status render_function(job *self, const node *function, ingot_connection *connection,
                             ingot_function *rendered)
{
    const render_request request = {connection, function->endpoint, .binding = self->ctx.planning};
    *rendered = *function->function;
    INGOT_TRY(render_template(self, function->query, &request, &rendered->expression));
    /* Only the job's own function needs its result checked. Any other is rendered just so that a
     * query can bind to it, and is never called. */
    return function == self->node ? function_results_check(self, rendered) : INGOT_OK;
}

/* A function's own parents come before it, since it may call them. */
static ingot_status add_trial_functions(job *self, const node *user)
{
    for (size_t i = 0; i < user->parents.count; i++) {
        const node *parent = user->parents.items[i];
        if (parent->kind == NODE_FUNCTION || node_is_inlined(parent)) {
            INGOT_TRY(add_trial_functions(self, parent));
        }
        if (parent->kind == NODE_FUNCTION && parent->endpoint == self->node->engine) {
            ingot_function function;
            INGOT_TRY(render_function(self, parent, self->ctx.query_adapter, &function));
            function.is_trial = true;
            INGOT_PUSH(self->lasting, self->trial_functions, function);
        }
    }
    return INGOT_OK;
}

ingot_status render_trial_functions(job *self)
{
    return add_trial_functions(self, self->node);
}

ingot_status render_ctx(job *self)
{
    ingot_ctx *ctx = &self->ctx;
    const node *model = self->node;
    const render_request request = render_for_query(self);
    if (model->kind != NODE_MODEL) {
        return INGOT_OK;
    }
    for (size_t i = 0; i < model->inputs.count; i++) {
        const node *input = model->inputs.items[i];
        const ingot_relation *place = place_of(self->run, input);
        ingot_relation *relation = INGOT_CLONE(ctx->scope, ingot_relation, place);
        INGOT_TRY(render_input(self, input, &request, &relation->sql));
        if (relation->sql != place->sql) {
            relation->schema = NULL;
            relation->kind = INGOT_QUERY;
            const ingot_dialect *own = use_dialect_of(self, &request);
            relation->query =
                ingot_sql(ctx->scope, "SELECT * FROM %s AS %I", relation->sql, relation->name);
            ingot_use_dialect(ctx->scope, own);
            relation->sql = ingot_sql(ctx->scope, "%Q", relation->query);
        }
        const bool pending = ctx->planning && input->selected &&
                             !self->run->unchanged[input->index] &&
                             (input->kind != NODE_SOURCE || input->materialization != NULL);
        INGOT_PUSH(ctx->scope, ctx->inputs,
                   INGOT_MAKE(ctx->scope, ingot_input, .name = input->name, .relation = relation,
                              .pending = pending, .replaced = self->run->replaced[input->index]));
    }
    const render_request on_staged_rows = {ctx->adapter, model->endpoint};
    INGOT_TRY(render_expectations(self, model, &on_staged_rows, &ctx->expectations));
    return render_template(self, model->query, &request, &ctx->sql);
}

static ingot_status check_placeholders(ingot_scope *scope, const node *model,
                                       const ingot_value *given)
{
    const ingot_value *defaults = ingot_get(model->header, "placeholders");
    ingot_names known = {0};
    for (size_t i = 0; defaults != NULL && i < defaults->items.count; i++) {
        INGOT_PUSH(scope, known, defaults->items.items[i]->key);
    }
    for (size_t i = 0; given != NULL && i < given->items.count; i++) {
        const char *name = given->items.items[i]->key;
        if (!ingot_contains(&known, name)) {
            ingot_fail(scope, "unknown_placeholder", "\"%s\" has no placeholder \"%s\"",
                       model->name, name);
            ingot_hint(scope, "write @@@%s in its query, with a default under `placeholders`",
                       name);
            return ingot_suggest(scope, name, &known);
        }
    }
    return INGOT_OK;
}

ingot_status render_service(ingot_ctx *ctx, const ingot_rendering *rendering, const char **sql)
{
    job *self = job_of(ctx);
    render_request request = render_for_query(self);
    request.values = rendering != NULL ? rendering : &(ingot_rendering){0};
    *sql = ctx->sql;
    INGOT_TRY(check_placeholders(ctx->scope, self->node, request.values->placeholders));
    return self->node->kind == NODE_MODEL ? render_template(self, self->node->query, &request, sql)
                                          : INGOT_OK;
}

ingot_status render_for_binding(job *self, const char *cursor_type, const char **sql)
{
    render_request request = render_for_query(self);
    const char *type = dialect_type(request.endpoint->adapter->sql_dialect, cursor_type);
    const char *bound = ingot_sql(self->ctx.scope, "CAST(NULL AS %s)", type);
    request.binding = self->ctx.planning;
    request.values = &(ingot_rendering){.cursor_start = bound, .cursor_end = bound};
    return render_template(self, self->node->query, &request, sql);
}
