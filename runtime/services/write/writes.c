/* Append, delete and insert, and merge: each becomes a plan of DML statements for the adapter. */
#include "services/write/writes.h"

#include "execute/query/alignment.h"
#include "execute/query/evolution.h"
#include "services/history/binding.h"
#include "services/history/history.h"
#include "services/write/differences.h"
#include "services/write/keys.h"
#include "services/write/missing_rows.h"
#include "services/write/plan.h"
#include "services/write/source.h"

/* A write, with its names resolved against the target as it will be. */
typedef struct bound_write {
    const ingot_write *request;
    const ingot_relation *source; /* aligned to `shared` */
    ingot_columns shared;         /* on both sides */
    ingot_columns written;
    ingot_columns given; /* the source's own */
    keyset keys;
} bound_write;

/* Stages the source if it is not a table and will be read more than once. Every strategy but the
 * plain append reads it again between its writes. */
static ingot_status settle_source(ingot_ctx *ctx, const ingot_write *write, write_plan *plan,
                                  const ingot_relation **source)
{
    INGOT_TRY(evolution_inspect(ctx, write->source, source));
    const bool reads_once = write->strategy == INGOT_WRITE_APPEND && write->reread == NULL;
    if (!reads_once && (*source)->kind != INGOT_TABLE) {
        const char *rows = ingot_sql(ctx->scope, "SELECT * FROM %s AS source", (*source)->sql);
        INGOT_TRY(ingot_stage_as(ctx, rows, INGOT_RAW | INGOT_DELTA, &plan->helper));
        *source = plan->helper;
    }
    return INGOT_OK;
}

static ingot_status bind(ingot_ctx *ctx, const ingot_write *write, write_plan *plan,
                         bound_write *bound)
{
    ingot_scope *scope = ctx->scope;
    const ingot_relation *target = NULL;
    const ingot_relation *source = NULL;
    INGOT_TRY(evolution_inspect(ctx, write->target, &target));
    INGOT_TRY(settle_source(ctx, write, plan, &source));
    INGOT_TRY(
        evolution_plan(ctx, target, &source->columns, write->schema_policy, &plan->alteration));

    const ingot_columns result = evolution_result(scope, &plan->alteration);
    *bound = (bound_write){.request = write, .given = source->columns};
    bound->shared = bound->written = evolution_shared(scope, &result, &source->columns);
    if (bound->shared.count == 0) {
        ingot_fail(scope, "unknown_column", "the rows have no column in common with %s",
                   target->sql);
        return ingot_hint(scope, "columns match by name");
    }
    INGOT_TRY(write->columns.count > 0
                  ? columns_pick(scope, &bound->shared, &write->columns, "written", &bound->written)
                  : alignment_require_room(ctx, source, &result, target));
    INGOT_TRY(alignment_of_source(ctx, source, &bound->shared, &bound->source));
    return columns_pick(scope, &bound->shared, &write->keys, "key", &bound->keys.columns);
}

static void plan_insert(ingot_scope *scope, const bound_write *write, const ingot_relation *source,
                        write_plan *plan)
{
    write_plan_add(scope, plan, INGOT_INSERT, source)->columns =
        ingot_column_names(scope, &write->written);
}

static ingot_dml *plan_join(ingot_ctx *ctx, const bound_write *write, int32_t kind,
                            write_plan *plan)
{
    ingot_dml *dml = write_plan_add(ctx->scope, plan, kind, write->source);
    dml->keys = ingot_column_names(ctx->scope, &write->keys.columns);
    dml->match = keys_match(ctx, &write->keys, "target", "source");
    return dml;
}

/* Returns the columns that tell rows apart when there is no key. A column that is being added is
 * left out, since the target has no values in it to compare. */
static ingot_columns identity_of(ingot_scope *scope, const bound_write *write,
                                 const write_plan *plan)
{
    const ingot_names *chosen = &write->request->identity;
    const ingot_names added = ingot_column_names(scope, &plan->alteration.add);
    const ingot_columns stored = columns_except(scope, &write->shared, &added);
    if (chosen->count == 0) {
        return stored;
    }
    const ingot_columns others = columns_except(scope, &stored, chosen);
    const ingot_names other_names = ingot_column_names(scope, &others);
    return columns_except(scope, &stored, &other_names);
}

static row_sides sides_of(ingot_scope *scope, const bound_write *write, const write_plan *plan)
{
    return (row_sides){
        .source = write->source,
        .target = alignment_of_table(scope, plan->alteration.table, &write->shared),
        .columns = differences_columns(scope, &write->shared, &write->given),
    };
}

/* A SELECT of the rows of `sides->source` that the target lacks among those that pass `window`. */
static ingot_status find_missing_values(ingot_ctx *ctx, const bound_write *write,
                                        const write_plan *plan, const row_sides *sides,
                                        const char *window, const char **missing)
{
    ingot_scope *scope = ctx->scope;
    const ingot_columns stored = identity_of(scope, write, plan);
    const ingot_columns identity = differences_columns(scope, &stored, &write->given);
    const ingot_column *cursor = NULL;
    if (identity.count == 0) {
        return ingot_fail(scope, "key_required", "no stored column tells the rows apart");
    }
    if (write->request->cursor != NULL) {
        INGOT_TRY(ingot_require_column(scope, &write->shared, write->request->cursor, "cursor",
                                       INGOT_NOWHERE, &cursor));
    }
    return missing_rows_by_value(ctx, sides, &identity, window, cursor, missing);
}

/* The source's rows that pass the condition; NULL if there are none, as is usual. */
static ingot_status pick_rows(ingot_ctx *ctx, const bound_write *write, const char *condition,
                              const ingot_relation **picked)
{
    const char *sql =
        ingot_sql(ctx->scope, "SELECT * FROM %s AS source WHERE %s", write->source->sql, condition);
    const ingot_rows *any = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(ctx->scope, "SELECT 1 FROM %Q AS picked LIMIT 1", sql), &any));
    *picked = any->count == 0 ? NULL : evolution_query(ctx->scope, sql, -1);
    return INGOT_OK;
}

/* Plans an insert of the source's rows. Of those that pass `reread`, only the ones that the target
 * lacks are inserted. */
static ingot_status plan_addition(ingot_ctx *ctx, const bound_write *write, write_plan *plan)
{
    ingot_scope *scope = ctx->scope;
    const char *reread = write->keys.columns.count == 0 ? write->request->reread : NULL;
    row_sides sides = sides_of(scope, write, plan);
    if (reread != NULL) {
        INGOT_TRY(pick_rows(ctx, write, reread, &sides.source));
    }
    if (reread == NULL || sides.source == NULL) {
        plan_insert(scope, write, write->source, plan);
        return INGOT_OK;
    }
    const char *missing = NULL;
    INGOT_TRY(find_missing_values(ctx, write, plan, &sides, reread, &missing));
    const char *others = ingot_sql(scope, "SELECT * FROM %s AS source WHERE %{is_not_true}(%Q)",
                                   write->source->sql, reread);
    plan_insert(scope, write, evolution_query(scope, missing, -1), plan);
    plan_insert(scope, write, evolution_query(scope, others, write->source->rows), plan);
    return INGOT_OK;
}

static ingot_status plan_values_replaced(ingot_ctx *ctx, const bound_write *write, write_plan *plan)
{
    ingot_scope *scope = ctx->scope;
    const char *outside = ingot_sql(scope, "%{is_not_true}(%Q)", write->request->window);
    const char *name = write->request->cursor;
    bound_write by_cursor = *write;
    INGOT_TRY(pick_rows(ctx, write, outside, &by_cursor.source));
    if (by_cursor.source == NULL) {
        return INGOT_OK;
    }
    INGOT_TRY(columns_pick(scope, &write->shared, &(ingot_names){&name, 1, 0}, "cursor",
                           &by_cursor.keys.columns));
    INGOT_TRY(keys_find_nulls(ctx, by_cursor.source, &by_cursor.keys));
    plan_join(ctx, &by_cursor, INGOT_DELETE, plan);
    return INGOT_OK;
}

static ingot_status plan_delete_insert(ingot_ctx *ctx, bound_write *write, write_plan *plan)
{
    const char *window = write->request->window;
    if (window == NULL && write->keys.columns.count == 0) {
        return ingot_fail(ctx->scope, "invalid_write", "delete_insert needs a key or a window");
    }
    if (window != NULL) {
        write_plan_add(ctx->scope, plan, INGOT_DELETE, NULL)->filter = window;
    }
    if (write->keys.columns.count > 0) {
        INGOT_TRY(keys_find_nulls(ctx, write->source, &write->keys));
        plan_join(ctx, write, INGOT_DELETE, plan);
    } else if (write->request->replaces_values && write->request->cursor != NULL) {
        INGOT_TRY(plan_values_replaced(ctx, write, plan));
    }
    return plan_addition(ctx, write, plan);
}

static ingot_status plan_merge(ingot_ctx *ctx, bound_write *write, write_plan *plan)
{
    ingot_scope *scope = ctx->scope;
    const ingot_write *request = write->request;
    if (write->keys.columns.count == 0) {
        return ingot_fail(scope, "invalid_write", "a merge needs a key");
    }
    const ingot_columns result = evolution_result(scope, &plan->alteration);
    ingot_columns excluded = {0};
    INGOT_TRY(columns_pick(scope, &result, &request->exclude_columns, "excluded", &excluded));
    INGOT_TRY(keys_require_unique(ctx, write->source, &write->keys, NULL));

    const ingot_columns values = columns_except(scope, &write->written, &request->keys);
    const ingot_columns updated = columns_except(scope, &values, &request->exclude_columns);
    ingot_dml *merge = plan_join(ctx, write, INGOT_MERGE, plan);
    merge->columns = ingot_column_names(scope, &write->written);
    merge->update_columns = ingot_column_names(scope, &updated);
    merge->filter = write->keys.range;
    const ingot_columns compared = differences_columns(scope, &updated, &write->given);
    merge->differs = differences_between(ctx, &compared, "target", "source");
    return INGOT_OK;
}

static ingot_status plan_append_missing(ingot_ctx *ctx, bound_write *write, write_plan *plan)
{
    ingot_scope *scope = ctx->scope;
    const row_sides sides = sides_of(scope, write, plan);
    const char *missing = NULL;
    INGOT_TRY(
        write->keys.columns.count > 0
            ? missing_rows_by_key(ctx, &sides, &write->keys, &missing)
            : find_missing_values(ctx, write, plan, &sides, write->request->window, &missing));
    plan_insert(scope, write, evolution_query(scope, missing, write->source->rows), plan);
    return INGOT_OK;
}

static ingot_status audit_delta(ingot_ctx *ctx, bound_write *write, const ingot_relation *delta)
{
    const int32_t strategy = write->request->strategy;
    if (write->keys.columns.count > 0 &&
        (strategy == INGOT_WRITE_MERGE || strategy == INGOT_WRITE_APPEND_MISSING)) {
        keys_foresee_repeats(ctx, write->source, &write->keys);
    }
    INGOT_TRY(ingot_audit_delta(ctx, delta));
    return ingot_flush(ctx->adapter);
}

static ingot_status plan_write(ingot_ctx *ctx, const ingot_write *request, write_plan *plan)
{
    bound_write write = {0};
    request = INGOT_CLONE(ctx->scope, ingot_write, request);
    INGOT_TRY(bind(ctx, request, plan, &write));
    if (plan->delta != NULL) {
        INGOT_TRY(audit_delta(ctx, &write, plan->delta));
    }
    switch (request->strategy) {
    case INGOT_WRITE_APPEND:
        return plan_addition(ctx, &write, plan);
    case INGOT_WRITE_DELETE_INSERT:
        return plan_delete_insert(ctx, &write, plan);
    case INGOT_WRITE_MERGE:
        return plan_merge(ctx, &write, plan);
    case INGOT_WRITE_APPEND_MISSING:
        return plan_append_missing(ctx, &write, plan);
    default:
        return ingot_fail(ctx->scope, "invalid_write", "unknown strategy %d", request->strategy);
    }
}

static ingot_status run_plan(ingot_ctx *ctx, void *plan)
{
    return write_plan_run(ctx, plan);
}

static ingot_status write_rows(ingot_ctx *ctx, const ingot_write *write, int64_t *rows)
{
    write_plan plan = {0};
    INGOT_TRY(plan_write(ctx, write, &plan));
    INGOT_TRY(ingot_change(ctx, write->target, run_plan, &plan));
    if (rows != NULL) {
        *rows = plan.rows;
    }
    return INGOT_OK;
}

static ingot_status publish_write(ingot_ctx *ctx, const ingot_write *write,
                                  const ingot_value *state)
{
    write_plan plan = {.state = state, .delta = write->source_is_delta ? write->source : NULL};
    INGOT_TRY(plan_write(ctx, write, &plan));
    return write_plan_publish(ctx, &plan);
}

static ingot_status check_unique(ingot_ctx *ctx, const ingot_relation *relation,
                                 const ingot_names *names)
{
    keyset keys = {0};
    if (relation->columns.count == 0) {
        /* As a query, it is only described, which costs less than reading the catalog. */
        const char *rows = ingot_sql(ctx->scope, "SELECT * FROM %s AS source", relation->sql);
        INGOT_TRY(evolution_inspect(ctx, evolution_query(ctx->scope, rows, -1), &relation));
    }
    INGOT_TRY(columns_pick(ctx->scope, &relation->columns, names, "key", &keys.columns));
    return keys.columns.count == 0 ? INGOT_OK : keys_require_unique(ctx, relation, &keys, NULL);
}

/* Selects each key's rows from the last delta that had the key. An excluded column keeps its value
 * from the first delta. */
static const char *latest_rows(ingot_scope *scope, const ingot_relation *source, const keyset *keys,
                               const ingot_names *excluded, const char *sequence)
{
    const char *key_list = keys_list(scope, &keys->columns, "source");
    const ingot_columns updated = columns_except(scope, &source->columns, excluded);
    ingot_buffer values = ingot_new_buffer(scope);
    for (size_t i = 0; i < source->columns.count; i++) {
        const ingot_column *column = source->columns.items[i];
        if (ingot_find_column(&updated, column->name) == column) {
            ingot_append_sql(&values, "source.%I, ", column->name);
        } else {
            ingot_append_sql(&values,
                             "CAST(FIRST_VALUE(source.%I) OVER (PARTITION BY %s ORDER BY %s) AS %s)"
                             " AS %I,\n",
                             column->name, key_list, sequence, column->type, column->name);
        }
    }
    return ingot_sql(scope,
                     "SELECT %s\n"
                     "FROM (\n"
                     "    SELECT %sRANK() OVER (PARTITION BY %s ORDER BY %s DESC) AS _ingot_age\n"
                     "    FROM %s AS source\n"
                     ") AS ranked\n"
                     "WHERE _ingot_age = 1",
                     columns_list(scope, &source->columns, "ranked"), values.text, key_list,
                     sequence, source->sql);
}

static ingot_status collapse(ingot_ctx *ctx, const ingot_write *write, const char *sequence,
                             const ingot_relation **collapsed)
{
    *collapsed = write->source;
    if (write->keys.count == 0 ||
        (write->strategy != INGOT_WRITE_MERGE && write->strategy != INGOT_WRITE_DELETE_INSERT)) {
        return INGOT_OK;
    }
    const ingot_relation *source = NULL;
    keyset keys = {0};
    bool repeated = false;
    INGOT_TRY(evolution_inspect(ctx, write->source, &source));
    INGOT_TRY(columns_pick(ctx->scope, &source->columns, &write->keys, "key", &keys.columns));
    INGOT_TRY(keys_find_repeats(ctx, source, &keys, &repeated));
    if (!repeated) {
        return INGOT_OK;
    }
    if (write->strategy == INGOT_WRITE_MERGE) {
        INGOT_TRY(keys_require_unique(ctx, source, &keys, sequence));
    }
    const char *latest = latest_rows(ctx->scope, source, &keys, &write->exclude_columns, sequence);
    return ingot_stage_as(ctx, latest, INGOT_RAW, collapsed);
}

static ingot_status prepare_target(ingot_ctx *ctx, const ingot_relation **target)
{
    const char *reason = NULL;
    *target = ctx->existing;
    INGOT_TRY(ingot_needs_rebuild(ctx, &reason));
    if (reason == NULL) {
        return INGOT_OK;
    }
    ingot_log(ctx, INGOT_LOG_INFO, "moving the rows to a new table: %s", reason);
    const ingot_relation *copy = NULL;
    INGOT_TRY(ingot_stage_as(ctx, ingot_sql(ctx->scope, "SELECT * FROM %s", ctx->existing->sql),
                             INGOT_RAW, &copy));
    INGOT_TRY(ingot_promote_as(ctx, copy, INGOT_SAME_ROWS));
    return ingot_inspect(ctx, ctx->destination, target);
}

/* The host makes the answer, since its struct may be longer than the plugin knows. */
static ingot_status plan_alteration(ingot_ctx *ctx, const ingot_relation *table,
                                    const ingot_columns *columns, uint32_t schema_policy,
                                    const ingot_alteration **alteration)
{
    ingot_alteration *planned = INGOT_NEW(ctx->scope, ingot_alteration);
    *alteration = planned;
    INGOT_TRY(evolution_plan(ctx, table, columns, schema_policy, planned));
    /* In a plan nothing is altered, and the host only looks for what would stand in the way. */
    const size_t added =
        INGOT_HAS(table, may_be_replicated) && table->may_be_replicated ? planned->add.count : 0;
    return ctx->planning && added + planned->drop.count + planned->retype.count > 0
               ? ingot_alter(ctx, planned)
               : INGOT_OK;
}

const ingot_write_services write_services = {
    .size = sizeof write_services,
    .write = write_rows,
    .publish = publish_write,
    .check_unique = check_unique,
    .collapse = collapse,
    .plan_alteration = plan_alteration,
    .prepare_target = prepare_target,
    .shape_history = history_shape,
    .publish_history = history_publish,
    .source_to_append = write_source_to_append,
};
