/* FROM and WHERE: sources, the joins between them, and expressions over their columns. */
#include <stdlib.h>

#include "analysis/tracer.h"

static field *named(const field_list *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++) {
        if (ingot_equal(fields->items[i]->name, name)) {
            return fields->items[i];
        }
    }
    return NULL;
}

/* A column without its source's name, within one side of a join or, with NULL, anywhere. */
static field *find_unqualified(const from_clause *self, const stage *side, const char *name)
{
    for (size_t i = self->merged.count; i-- > 0;) {
        field *merged = self->merged.items[i];
        if (ingot_equal(merged->name, name) &&
            (side == NULL || stage_holds(side, merged->number))) {
            return merged;
        }
    }
    for (size_t i = 0; i < self->sources.count; i++) {
        const stage *candidate = self->sources.items[i].stage;
        field *found = named(&candidate->fields, name);
        if (found != NULL && (side == NULL || stage_holds(side, candidate->first))) {
            return found;
        }
    }
    return NULL;
}

/* NULL for a whole row, and for a column of a function. */
static field *resolve(const from_clause *self, const ingot_value *reference)
{
    const ingot_values parts = ingot_get_items(reference, "fields");
    if (parts.count == 1) {
        return find_unqualified(self, NULL, syntax_string(parts.items[0]));
    }
    for (size_t i = 0; parts.count == 2 && i < self->sources.count; i++) {
        const source *candidate = &self->sources.items[i];
        const char *name = syntax_string(parts.items[1]);
        if (name != NULL && ingot_equal(candidate->name, syntax_string(parts.items[0]))) {
            return named(&candidate->stage->fields, name);
        }
    }
    return NULL;
}

field *from_find_field(const from_clause *self, const ingot_value *expression)
{
    return resolve(self, ingot_get(expression, "ColumnRef"));
}

static int by_location(const void *left, const void *right)
{
    const size_t one = syntax_location(*(const ingot_value *const *)left);
    const size_t other = syntax_location(*(const ingot_value *const *)right);
    return (one > other) - (one < other);
}

bool from_make_term(const from_clause *self, const ingot_value *tree, span text, term *made)
{
    ingot_scope *scope = self->tracer->scope;
    const char *query = self->context->query;
    ingot_buffer sql = ingot_new_buffer(scope);
    syntax_list references = {0};
    bool traced = true;

    syntax_collect(scope, tree, "ColumnRef", &references);
    if (references.count > 1) {
        qsort(references.items, references.count, sizeof *references.items, by_location);
    }
    *made = (term){0};
    for (size_t i = 0; i < references.count; i++) {
        const size_t location = syntax_location(references.items[i]);
        if (location < text.start || location >= text.end) {
            continue;
        }
        field *input = resolve(self, references.items[i]);
        traced &= input != NULL && input->rank != RANK_UNTRACED;
        if (input != NULL) {
            field_list_add(scope, &made->inputs, input);
            ingot_append_bytes(&sql, query + text.start, location - text.start);
            ingot_append(&sql, input->alias);
            text.start = syntax_reference_span(scope, query, location).end;
        }
    }
    ingot_append_bytes(&sql, query + text.start, text.end - text.start);
    made->sql = sql.text + strspn(sql.text, " \n");
    return traced;
}

bool from_is_ambiguous(const from_clause *self, const field_list *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        if (inputs->items[i]->merged && self->tracer->binding->groups_loosely) {
            return true;
        }
    }
    return false;
}

/* The source that a field comes from; for one that USING merged, that of its first side. */
static source *source_of(const from_clause *self, const field *sought)
{
    for (size_t i = 0; i < self->sources.count; i++) {
        if (stage_holds(self->sources.items[i].stage, sought->number)) {
            return &self->sources.items[i];
        }
    }
    return sought->value.inputs.count > 0 ? source_of(self, sought->value.inputs.items[0]) : NULL;
}

static void connect_sources(from_clause *self, const field_list *fields)
{
    for (size_t i = 1; i < fields->count; i++) {
        const size_t kept = source_of(self, fields->items[0])->component;
        const size_t absorbed = source_of(self, fields->items[i])->component;
        for (size_t j = 0; j < self->sources.count; j++) {
            size_t *component = &self->sources.items[j].component;
            *component = *component == absorbed ? kept : *component;
        }
    }
}

/* Leaving a conjunct out only lets more rows through, which is safe. */
static void add_condition(from_clause *self, stage *owner, term condition, bool traced)
{
    if (traced) {
        INGOT_PUSH(self->tracer->scope, owner->conditions, condition);
        connect_sources(self, &condition.inputs);
    } else {
        INGOT_PUSH(self->tracer->scope, self->untraced_links, condition.inputs);
        owner->complete = false;
    }
}

static const char *equality(ingot_scope *scope, const field *left, const field *right)
{
    return ingot_format(scope, "(%s = %s)", left->alias, right->alias);
}

static void add_conditions(from_clause *self, stage *owner, const ingot_value *tree)
{
    ingot_scope *scope = self->tracer->scope;
    const span_list conjuncts = syntax_conjuncts(scope, self->context->query, tree);
    for (size_t i = 0; i < conjuncts.count; i++) {
        term condition;
        const bool traced = from_make_term(self, tree, conjuncts.items[i], &condition);
        const field_list *inputs = &condition.inputs;
        const bool only_compares =
            inputs->count == 2 &&
            ingot_equal(condition.sql, equality(scope, inputs->items[0], inputs->items[1]));
        add_condition(self, owner, condition,
                      traced && (only_compares || !from_is_ambiguous(self, inputs)));
    }
}

static void add_using(from_clause *self, stage *join, const char *name)
{
    ingot_scope *scope = self->tracer->scope;
    field *left = find_unqualified(self, join->left, name);
    field *right = find_unqualified(self, join->right, name);
    field *merged = tracer_add_field(self->tracer, join, name, RANK_UNTRACED);
    INGOT_PUSH(scope, self->merged, merged);
    if (left == NULL || right == NULL) {
        join->complete = false;
        return;
    }
    const field *first = join->keeps_right && !join->keeps_left ? right : left;
    const field *second = first == left ? right : left;
    INGOT_PUSH(scope, merged->value.inputs, left);
    INGOT_PUSH(scope, merged->value.inputs, right);
    merged->value.sql = ingot_format(scope, "COALESCE(%s, %s)", first->alias, second->alias);
    merged->merged = left->merged || right->merged;
    if (left->rank != RANK_UNTRACED && right->rank != RANK_UNTRACED) {
        merged->rank = RANK_PLAIN;
    }
    add_condition(self, join, (term){equality(scope, left, right), merged->value.inputs},
                  merged->rank != RANK_UNTRACED);
}

/* A join repeats the rows of its smaller side, and a filter cannot reach an optional one. */
static void demote_side(tracer *self, const stage *side, bool repeated, bool optional)
{
    for (size_t i = side->first; i < side->end; i++) {
        field *demoted = self->fields.items[i];
        if (demoted != NULL) {
            demoted->identifies &= !repeated && !optional;
            demoted->rank =
                optional && demoted->rank > RANK_COMPUTED ? RANK_COMPUTED : demoted->rank;
        }
    }
}

static void close_join(tracer *self, stage *join)
{
    const bool left_is_larger = join->left->rows >= join->right->rows;
    demote_side(self, join->left, !left_is_larger, join->keeps_right);
    demote_side(self, join->right, left_is_larger, join->keeps_left);
    tracer_close_stage(self, join);
    self->result->joins = true;
}

stage *from_open_join(from_clause *self, const ingot_value *syntax)
{
    stage *join = tracer_open_stage(self->tracer, STAGE_JOIN);
    const bool full = ingot_is(syntax, "jointype", "JOIN_FULL");
    join->keeps_left = full || ingot_is(syntax, "jointype", "JOIN_LEFT");
    join->keeps_right = full || ingot_is(syntax, "jointype", "JOIN_RIGHT");
    return join;
}

void from_close_join(from_clause *self, const ingot_value *syntax, stage *join)
{
    const ingot_values shared = ingot_get_items(syntax, "usingClause");
    for (size_t i = 0; i < shared.count; i++) {
        add_using(self, join, syntax_string(shared.items[i]));
    }
    add_conditions(self, join, ingot_get(syntax, "quals"));
    close_join(self->tracer, join);
}

void from_add_source(from_clause *self, const ingot_value *syntax, const stage *read)
{
    const ingot_value *alias = ingot_get(syntax, "alias");
    const char *name = ingot_get_text(alias, "aliasname", ingot_get_text(syntax, "relname", NULL));
    rename_fields(read, ingot_get_items(alias, "colnames"));
    INGOT_PUSH(self->tracer->scope, self->sources, (source){name, read, self->sources.count});
}

void from_add_item(from_clause *self, stage *select, const stage *item)
{
    if (select->left != NULL) {
        stage *product = tracer_open_stage(self->tracer, STAGE_JOIN);
        product->first = select->left->first;
        product->left = select->left;
        product->right = item;
        close_join(self->tracer, product);
        item = product;
    }
    select->left = item;
}

/* Fails if two tables are joined only by a condition that was left out, since every row of one
 * would then match every row of the other. */
static ingot_status check_links(const from_clause *self)
{
    for (size_t i = 0; i < self->untraced_links.count; i++) {
        const field_list *fields = &self->untraced_links.items[i];
        const source *first = NULL;
        for (size_t j = 0; j < fields->count; j++) {
            const source *other = source_of(self, fields->items[j]);
            if (other == NULL || other->stage->rows < 0) {
                continue;
            }
            if (first != NULL && first->component != other->component) {
                return tracer_refuse(
                    self->tracer,
                    "\"%s\" and \"%s\" are joined only on computed values, such as "
                    "an aggregate; join them on a plain column too",
                    first->name, other->name);
            }
            first = other;
        }
    }
    return INGOT_OK;
}

ingot_status from_finish(from_clause *self, const ingot_value *statement, stage *select)
{
    add_conditions(self, select, ingot_get(statement, "whereClause"));
    return check_links(self);
}
