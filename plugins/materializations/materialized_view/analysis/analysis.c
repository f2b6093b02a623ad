#include "analysis/analysis.h"

#include "touched.h"

/* More columns narrow the rows down further, but make writers log more. */
enum { MOST_KEY_COLUMNS = 4 };

#define refuse(ctx, ...) ingot_fail((ctx)->scope, "not_incremental", __VA_ARGS__)

typedef INGOT_LIST(key_column) key_columns;

static ingot_status check_deterministic(ingot_ctx *ctx, const ingot_binding *binding,
                                        const char *subject)
{
    return binding->unsteady == NULL
               ? INGOT_OK
               : refuse(ctx,
                        "%s uses %s, which is not deterministic: it can change while the tables do "
                        "not; apply it where the view is read",
                        subject, binding->unsteady);
}

static void note_definitions(ingot_scope *scope, const ingot_binding *binding, analysis *self)
{
    if (binding->definitions != NULL) {
        self->definitions = ingot_format(scope, "%s%s", self->definitions, binding->definitions);
    }
    if (binding->opaque != NULL) {
        self->is_opaque = true;
        self->obstacle = ingot_format(scope,
                                      "the body of %s cannot be followed, so a change to what it "
                                      "uses would go unseen; write it with RETURN or BEGIN ATOMIC, "
                                      "or as a function of the project",
                                      binding->opaque);
    }
}

/* A rule that only warns drops no rows, so it need not be deterministic. */
static ingot_status check_rules(ingot_ctx *ctx, const ingot_columns *columns, analysis *self)
{
    ingot_scope *scope = ctx->scope;
    ingot_buffer rules = ingot_new_buffer(scope);
    ingot_buffer row = ingot_new_buffer(scope);
    for (size_t i = 0; i < ctx->expectations.count; i++) {
        if (ctx->expectations.items[i]->action != INGOT_EXPECT_WARN) {
            ingot_separate(&rules, " AND ");
            ingot_append_sql(&rules, "%Q", ctx->expectations.items[i]->expression);
        }
    }
    if (rules.length == 0) {
        return INGOT_OK;
    }
    for (size_t i = 0; i < columns->count; i++) {
        ingot_separate(&row, ", ");
        ingot_append_sql(&row, "CAST(NULL AS %s) AS %I", columns->items[i]->type,
                         columns->items[i]->name);
    }
    ingot_binding binding = {.size = sizeof binding};
    INGOT_TRY(ctx->adapter->engine->capture->bind(
        ctx->adapter,
        ingot_sql(scope, "SELECT 1 FROM (SELECT %s) AS %I WHERE %s", row.text,
                  ctx->destination->name, rules.text),
        &binding));
    if (binding.dependencies.count > 0) {
        return refuse(ctx, "an expectation reads \"%s\"; join it in the query instead",
                      ingot_display(scope, binding.dependencies.items[0]->relation));
    }
    self->signature = ingot_format(scope, "%s %s", self->signature, binding.signature);
    note_definitions(scope, &binding, self);
    return check_deterministic(ctx, &binding, "an expectation");
}

static ingot_status check_tables(ingot_ctx *ctx, const lineage *traced)
{
    for (size_t i = 0; i < traced->tables.count; i++) {
        const ingot_dependency *table = traced->tables.items[i]->table;
        const char *name = ingot_display(ctx->scope, table->relation);
        if (table->obstacle != NULL) {
            return refuse(ctx, "changes to \"%s\" cannot be captured: it %s", name,
                          table->obstacle);
        }
        if (!ingot_may_capture(ctx, table->relation)) {
            return refuse(ctx,
                          "changes to \"%s\" are not captured; declare it as a source with "
                          "`change_capture: true`",
                          name);
        }
    }
    return INGOT_OK;
}

/* The outputs that can be part of a key. */
static key_columns find_candidates(ingot_scope *scope, const ingot_binding *binding,
                                   const ingot_columns *stored, const stage *root)
{
    key_columns candidates = {0};
    for (size_t i = 0; i < binding->columns.count; i++) {
        const ingot_column *output = binding->columns.items[i];
        key_column candidate = {root->fields.items[i], ingot_find_column(stored, output->name)};
        const ingot_column *column = candidate.column;
        if (column == NULL || candidate.field->rank <= RANK_CONSTANT) {
            continue;
        }
        candidate.converted = !ingot_equal(column->type, output->type);
        const bool convertible = !column->lacks_equality && column->family != INGOT_FAMILY_OTHER &&
                                 column->family != INGOT_FAMILY_LIST &&
                                 !(candidate.field->merged && binding->groups_loosely);
        if (!output->lacks_equality && (!candidate.converted || convertible)) {
            INGOT_PUSH(scope, candidates, candidate);
        }
    }
    return candidates;
}

/* Keeps the order given, since that decides the order of the logs' columns. */
static bool choose_named(ingot_scope *scope, const key_columns *candidates,
                         const ingot_names *names, analysis *self)
{
    for (size_t i = 0; i < names->count; i++) {
        for (size_t j = 0; j < candidates->count; j++) {
            if (ingot_equal(names->items[i], candidates->items[j].column->name)) {
                INGOT_PUSH(scope, self->key, candidates->items[j]);
            }
        }
    }
    if (self->key.count != names->count) {
        self->key.count = 0;
    }
    return self->key.count > 0;
}

static key_rank rank_of(const key_column *candidate)
{
    const key_rank rank = candidate->field->rank;
    return candidate->converted && rank > RANK_COMPUTED ? RANK_COMPUTED : rank;
}

/* Adds columns from best to worst, until one identifies rows by itself. A poor column is used only
 * if there is no better one. */
static void choose_best(ingot_scope *scope, const key_columns *candidates, analysis *self)
{
    for (key_rank rank = RANK_UNIQUE; rank >= RANK_WIDENED; rank--) {
        if (self->key.count > 0 &&
            (rank == RANK_WIDENED ||
             (rank == RANK_COMPUTED && rank_of(&self->key.items[0]) == RANK_UNIQUE))) {
            return;
        }
        for (size_t i = 0; i < candidates->count; i++) {
            const key_column *candidate = &candidates->items[i];
            if (rank_of(candidate) != rank || self->key.count == MOST_KEY_COLUMNS) {
                continue;
            }
            const bool suffices = candidate->field->identifies && !candidate->converted;
            self->key.count = suffices ? 0 : self->key.count;
            INGOT_PUSH(scope, self->key, *candidate);
            if (suffices) {
                return;
            }
        }
    }
}

static ingot_status choose_key(ingot_ctx *ctx, const ingot_binding *binding,
                               const ingot_columns *stored, const ingot_names *earlier_key,
                               analysis *self)
{
    const key_columns candidates = find_candidates(ctx->scope, binding, stored, self->lineage.root);
    if (!choose_named(ctx->scope, &candidates, &ctx->unique_key, self) &&
        !choose_named(ctx->scope, &candidates, earlier_key, self)) {
        choose_best(ctx->scope, &candidates, self);
    }
    return self->key.count > 0
               ? INGOT_OK
               : refuse(ctx, "no output column tells which rows a change touches; select a key, or "
                             "a GROUP BY or PARTITION BY column, of a built-in scalar type");
}

static bool declares_types(const ingot_ctx *ctx)
{
    for (size_t i = 0; i < ctx->declared_columns.count; i++) {
        if (ctx->declared_columns.items[i]->type != NULL) {
            return true;
        }
    }
    return false;
}

static ingot_status analyse(ingot_ctx *ctx, const ingot_names *earlier_key, analysis *self)
{
    const ingot_adapter *engine = ctx->adapter->engine;
    if (engine->capture == NULL) {
        return refuse(ctx, "the %s adapter cannot capture changes", engine->name);
    }
    const char *obstacle = NULL;
    INGOT_TRY(engine->capture->inspect_view(ctx->adapter, ctx->destination, ctx->options, &obstacle,
                                            &self->view_epoch));
    if (obstacle != NULL) {
        return refuse(ctx, "the view %s", obstacle);
    }

    ingot_binding binding = {.size = sizeof binding};
    INGOT_TRY(engine->capture->bind(ctx->adapter, ctx->sql, &binding));
    INGOT_TRY(check_deterministic(ctx, &binding, "the query"));
    INGOT_TRY(lineage_trace(ctx->scope, engine->capture, &binding, &self->lineage));
    if (self->lineage.tables.count == 0) {
        return refuse(ctx, "the query reads no table");
    }
    self->signature = binding.signature;
    self->definitions = "";
    note_definitions(ctx->scope, &binding, self);

    ingot_columns stored = binding.columns;
    if (declares_types(ctx)) {
        stored = (ingot_columns){0};
        INGOT_TRY(ingot_describe(ctx, NULL, &stored));
    }
    INGOT_TRY(choose_key(ctx, &binding, &stored, earlier_key, self));
    INGOT_TRY(check_rules(ctx, &stored, self));
    INGOT_TRY(check_tables(ctx, &self->lineage));
    if (self->is_opaque) {
        return INGOT_OK;
    }

    const field_list key = analysis_key_fields(ctx->scope, self);
    self->logs = touched_logs(ctx->scope, &self->lineage, &key, ctx->destination);
    return INGOT_OK;
}

ingot_status analysis_run(ingot_ctx *ctx, const ingot_names *earlier_key, analysis *self)
{
    const ingot_status status = analyse(ctx, earlier_key, self);
    if (status != INGOT_FAILED) {
        return status;
    }
    const ingot_error *error = ctx->scope->error;
    ctx->scope->error = NULL;
    *self = (analysis){.obstacle = error->message};
    if (ingot_equal(error->code, "not_incremental")) {
        return INGOT_OK;
    }
    /* Either the query is at fault, and is best reported as usual, or the engine would not tell. */
    ingot_columns columns = {0};
    self->obstacle =
        ingot_format(ctx->scope, "the query could not be analysed: %s", self->obstacle);
    return ingot_describe(ctx, NULL, &columns);
}

field_list analysis_key_fields(ingot_scope *scope, const analysis *self)
{
    field_list fields = {0};
    for (size_t i = 0; i < self->key.count; i++) {
        INGOT_PUSH(scope, fields, self->key.items[i].field);
    }
    return fields;
}

ingot_names analysis_key_names(ingot_scope *scope, const analysis *self)
{
    ingot_names names = {0};
    for (size_t i = 0; i < self->key.count; i++) {
        INGOT_PUSH(scope, names, self->key.items[i].column->name);
    }
    return names;
}
