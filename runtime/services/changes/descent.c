#include "services/changes/descent.h"

#include <ingot/tokens.h>

#include "execute/query/describe.h"
#include "execute/query/render.h"
#include "execute/versions/ancestry.h"
#include "execute/versions/lineage.h"
#include "services/changes/stored_query.h"
#include "services/cursor/mentions.h"

/* A parent is written out at each mention, so a graph of diamonds would grow without end. */
enum { MOST_PARENTS = 200 };

/* What a marker stands for. */
typedef struct leaf {
    const node *node;
    const char *input; /* the model's own, beneath which it lies */
} leaf;

typedef struct tracing {
    job *job;
    const cursor_binding *binding;
    const node_list *ancestors;
    ingot_map *columns; /* of each node that has been described */
    descent_list *found;
    ingot_status status;

    /* Of the query at hand. */
    proof *proof;
    INGOT_LIST(leaf) leaves; /* beside its mentions */
    const char *input;
    int parents_left;
} tracing;

ingot_status descent_read_at_home(job *self, const node *input, ingot_connection **connection,
                                  const char **from)
{
    INGOT_TRY(job_connection_to(self, input->endpoint, connection));
    return render_input(self, input, &(render_request){*connection, input->endpoint}, from);
}

static bool comes_from(const node *subject, const ingot_value *lineage, const node *ancestor)
{
    return subject == ancestor ||
           (!subject->logic.accumulates &&
            ingot_get(ingot_get(lineage, "upstream"), ancestor->name) != NULL);
}

static bool comes_from_any(const tracing *self, const node *subject, const ingot_value *lineage)
{
    bool any = false;
    for (size_t i = 0; i < self->ancestors->count; i++) {
        any |= comes_from(subject, lineage, self->ancestors->items[i]);
    }
    return any;
}

static ingot_status describe(tracing *self, const node *subject, ingot_columns *columns)
{
    ingot_scope *scope = self->job->ctx.scope;
    ingot_columns *known = ingot_map_get(scope, self->columns, subject->name);
    if (known == NULL) {
        ingot_connection *connection = NULL;
        const char *from = NULL;
        known = INGOT_NEW(scope, ingot_columns);
        INGOT_TRY(descent_read_at_home(self->job, subject, &connection, &from));
        INGOT_TRY(describe_relation(self->job, connection, from, known));
        ingot_map_put(scope, self->columns, subject->name, known);
    }
    *columns = *known;
    return INGOT_OK;
}

static const char *add_leaf(tracing *self, const node *subject)
{
    ingot_scope *scope = self->job->ctx.scope;
    mention next = {.marker = ingot_format(scope, "_ingot_mention_%zu", self->leaves.count)};
    if (self->status == INGOT_OK) {
        self->status = describe(self, subject, &next.columns);
    }
    INGOT_PUSH(scope, self->proof->mentions, next);
    INGOT_PUSH(scope, self->leaves, (leaf){subject, self->input});
    return next.marker;
}

static const char *fill_hole(void *argument, const sql_template *sql, const sql_hole *hole);

/* What to write after FROM for a node: its own query if that leads to an ancestor, or a marker. */
static const char *unfold(tracing *self, const node *subject)
{
    ingot_scope *scope = self->job->ctx.scope;
    const ingot_value *lineage = NULL;
    if (self->status == INGOT_OK) {
        self->status = ancestry_get(self->job, subject, &lineage);
    }
    const bool opens = (subject->logic.is_its_query || node_is_inlined(subject)) &&
                       comes_from_any(self, subject, lineage) && self->parents_left-- > 0;
    const sql_template *stored = opens ? stored_query_read(self->job, subject, lineage) : NULL;
    return stored == NULL
               ? add_leaf(self, subject)
               : ingot_sql(scope, "%Q", template_fill(scope, stored, fill_hole, self)->text);
}

static const char *fill_hole(void *argument, const sql_template *sql, const sql_hole *hole)
{
    tracing *self = argument;
    ingot_scope *scope = self->job->ctx.scope;
    if (hole->kind != HOLE_REFERENCE) {
        return ingot_sql(scope, "CAST(NULL AS %s)", self->binding->column->type);
    }
    const node *subject = lineage_node(scope, self->job->run->compiled, hole->name);
    if (subject->kind == NODE_FUNCTION) {
        return NULL;
    }
    if (ingot_token_in(ingot_first_token(scope, sql->text + hole->offset + hole->length), ".")) {
        return template_stand_in(scope, sql, hole, NULL);
    }
    self->input = sql == self->job->node->query ? subject->name : self->input;
    return template_stand_in(scope, sql, hole, unfold(self, subject));
}

static void start_query(tracing *self, const char *input)
{
    self->proof = INGOT_NEW(self->job->ctx.scope, proof);
    self->leaves.count = 0;
    self->input = input;
    self->parents_left = MOST_PARENTS;
}

static const ingot_cursor_input *declared_input(const cursor_binding *binding, const char *name)
{
    const ingot_cursor_inputs *inputs = &binding->cursor->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        if (ingot_equal(inputs->items[i]->name, name)) {
            return inputs->items[i];
        }
    }
    return NULL;
}

/* Lists what the proof found. The unproved mentions of a declared cursor input go to `declared`
 * instead, unless that is NULL. */
static ingot_status prove(tracing *self, const char *query, const ingot_column *cursor,
                          ingot_names *declared)
{
    ingot_scope *scope = self->job->ctx.scope;
    INGOT_TRY(self->status);
    INGOT_TRY(proof_find(self->job->ctx.query_adapter, query, cursor, self->proof));
    self->found->combines |= mentions_combine_rows(self->job->ctx.scope, query);
    for (size_t i = 0; i < self->leaves.count; i++) {
        const leaf *read = &self->leaves.items[i];
        const mention *place = &self->proof->mentions.items[i];
        const ingot_value *lineage = NULL;
        INGOT_TRY(ancestry_get(self->job, read->node, &lineage));
        self->found->reads_others |=
            !read->node->logic.is_incremental ||
            (place->column == NULL && declared_input(self->binding, read->input) == NULL);
        for (size_t j = 0; j < self->ancestors->count; j++) {
            const node *ancestor = self->ancestors->items[j];
            const bool is_proved = place->column != NULL && read->node == ancestor;
            if (!comes_from(read->node, lineage, ancestor)) {
                continue;
            }
            if (is_proved || declared == NULL ||
                declared_input(self->binding, read->input) == NULL) {
                INGOT_PUSH(scope, self->found->places,
                           (descent){ancestor, is_proved ? place : NULL});
            } else if (!ingot_contains(declared, read->input)) {
                INGOT_PUSH(scope, *declared, read->input);
            }
        }
    }
    return INGOT_OK;
}

/* The header says that the input's column holds values of the cursor, whatever the query does. */
static ingot_status prove_declared(tracing *self, const char *name)
{
    ingot_scope *scope = self->job->ctx.scope;
    const node *input = lineage_node(scope, self->job->run->compiled, name);
    const ingot_cursor_input *declared = declared_input(self->binding, name);
    const ingot_column *column = NULL;
    ingot_columns columns = {0};
    INGOT_TRY(describe(self, input, &columns));
    INGOT_TRY(ingot_require_column(scope, &columns, declared->column, "cursor", declared->place,
                                   &column));
    start_query(self, name);
    const char *query =
        ingot_sql(scope, "SELECT %I FROM %s AS input", column->name, unfold(self, input));
    return prove(self, query, column, NULL);
}

/* The search for the window has already asked for the columns of the model's own inputs. */
static ingot_map *known_columns(const job *self, const cursor_binding *binding)
{
    ingot_scope *scope = self->ctx.scope;
    ingot_map *columns = ingot_new_map(scope);
    for (size_t i = 0; i < binding->proof.mentions.count; i++) {
        const node *input = lineage_node(scope, self->run->compiled, binding->mentioned[i]);
        const ingot_columns *known = &binding->proof.mentions.items[i].columns;
        if (known->count > 0 && input->endpoint == self->node->engine) {
            ingot_map_put(scope, columns, input->name, known);
        }
    }
    return columns;
}

ingot_status descent_find(job *self, const cursor_binding *binding, const node_list *ancestors,
                          descent_list *found)
{
    ingot_scope *scope = self->ctx.scope;
    tracing work = {self, binding, ancestors, known_columns(self, binding), found};
    ingot_names declared = {0};
    start_query(&work, NULL);
    const char *query = template_fill(scope, self->node->query, fill_hole, &work)->text;
    INGOT_TRY(prove(&work, query, binding->column, &declared));
    for (size_t i = 0; i < declared.count; i++) {
        INGOT_TRY(prove_declared(&work, declared.items[i]));
    }
    return INGOT_OK;
}
