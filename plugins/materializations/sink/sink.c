/*
 * sink: the query's rows, written to a table of any connection by one of seven strategies. Staging
 * carries the rows across engines, so each strategy is the same SQL wherever they came from.
 */
#include "new_rows.h"
#include "strategy.h"

static const ingot_option options[] = {
    INGOT_OPTION("catalog", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .help = "The connection to write to; by default the target's."),
    INGOT_OPTION("table", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .help = "The table to write; by default the model's name."),
    INGOT_OPTION("write_strategy", INGOT_OPTION_ANY, .fallback = "append",
                 .help = "A mode, or (mode m, ...) with its options: append, replace, "
                         "truncate_insert, merge (key_columns), delete_insert (partition_by), "
                         "incremental_append (watermark_column) or scd2 (key_columns, "
                         "valid_from_column, valid_to_column, is_current_column)."),
    INGOT_OPTION("on_schema_change", INGOT_OPTION_TEXT, .flags = INGOT_NOT_LOGIC,
                 .choices = INGOT_SCHEMA_POLICIES,
                 .help = "What to do when the query's columns differ from the table's. By default "
                         "new ones are added, and types widen in a table that a sink created."),
    INGOT_END_OF_OPTIONS,
};

/* A table that someone else made keeps the types that they chose. */
static uint32_t schema_policy(ingot_ctx *ctx, write_mode mode)
{
    const char *chosen = ingot_get_text(ctx->options, "on_schema_change", NULL);
    const bool ours = ingot_get_boolean(ingot_state(ctx), "created", false);
    const uint32_t policy =
        chosen != NULL || ours ? ingot_schema_policy(chosen) : INGOT_ADD_COLUMNS;
    /* Dropping a column would change closed versions. */
    return mode == MODE_SCD2 ? policy & ~(uint32_t)INGOT_DROP_COLUMNS : policy;
}

static ingot_status shape_sink(ingot_ctx *ctx, ingot_columns *columns)
{
    strategy chosen;
    INGOT_TRY(strategy_read(ctx->scope, ctx->options, &chosen));
    if (chosen.columns_key != NULL) {
        INGOT_TRY(ingot_require_columns(ctx->scope, columns, chosen.options, chosen.columns_key));
    }
    const ingot_history history = strategy_history(&chosen);
    return chosen.mode == MODE_SCD2 ? ingot_shape_history(ctx, &history, columns) : INGOT_OK;
}

/* What one run writes. */
typedef struct sink_write {
    strategy chosen;
    ingot_plan plan;    /* `replaces` means a new table */
    watermark mark;     /* of an incremental_append */
    ingot_value *state; /* entries to commit with the rows */
} sink_write;

static ingot_status decide(ingot_ctx *ctx, sink_write *next)
{
    *next = (sink_write){
        .plan = {.size = sizeof next->plan, .reason = ingot_reason_to_create(ctx, "sink")},
        .state = ingot_new_value(ctx->scope, INGOT_MAPPING)};
    INGOT_TRY(strategy_read(ctx->scope, ctx->options, &next->chosen));
    next->plan.action = next->chosen.name;
    if (next->plan.reason != NULL || next->chosen.mode == MODE_REPLACE) {
        INGOT_TRY(ingot_may_rebuild(ctx));
        ingot_plan_replacement(ctx, &next->plan);
        ingot_put(ctx->scope, next->state, "created", ingot_new_boolean(ctx->scope, true));
    }
    ingot_put(ctx->scope, next->state, "watermarks",
              watermarks_still_valid(ctx, next->plan.replaces));
    ingot_report_text(ctx, "write_path",
                      ctx->query_adapter == ctx->adapter ? "native_sql" : "arrow_fallback");
    if (next->chosen.columns_key == NULL) {
        return INGOT_OK;
    }

    ingot_columns columns = {0};
    INGOT_TRY(ingot_describe(ctx, NULL, &columns));
    INGOT_TRY(shape_sink(ctx, &columns));
    if (next->chosen.mode != MODE_INCREMENTAL_APPEND) {
        return INGOT_OK;
    }
    const ingot_column *column = ingot_find_column(&columns, next->chosen.columns.items[0]);
    return watermark_read(ctx, column, next->state, &next->mark);
}

static ingot_status stage_rows(ingot_ctx *ctx, const sink_write *next, uint32_t flags,
                               const ingot_relation **staged)
{
    if (next->chosen.mode != MODE_INCREMENTAL_APPEND) {
        return ingot_stage_as(ctx, ctx->sql, flags, staged);
    }
    watermark mark = next->mark;
    INGOT_TRY(new_rows_stage(ctx, &mark, flags, staged));
    watermark_store(ctx, &mark, next->state);
    return INGOT_OK;
}

static ingot_status create_table(ingot_ctx *ctx, const sink_write *next)
{
    const ingot_relation *staged = NULL;
    INGOT_TRY(stage_rows(ctx, next, 0, &staged));
    if (next->chosen.mode == MODE_MERGE) {
        INGOT_TRY(ingot_check_unique(ctx, staged, &next->chosen.columns));
    }
    ingot_set_state(ctx, NULL, next->state);
    return ingot_audit_and_promote(ctx, staged);
}

static ingot_status refill_table(ingot_ctx *ctx)
{
    const ingot_relation *staged = NULL;
    INGOT_TRY(ingot_stage(ctx, ctx->sql, &staged));
    INGOT_TRY(ctx->run_audits(ctx, staged, NULL));
    return ingot_promote_as(ctx, staged, INGOT_REFILL);
}

static ingot_status write_into_table(ingot_ctx *ctx, const sink_write *next)
{
    const write_mode mode = next->chosen.mode;
    ingot_write write = {.size = sizeof write, .schema_policy = schema_policy(ctx, mode)};
    if (mode == MODE_MERGE || mode == MODE_DELETE_INSERT) {
        write.strategy = mode == MODE_MERGE ? INGOT_WRITE_MERGE : INGOT_WRITE_DELETE_INSERT;
        write.keys = next->chosen.columns;
    }
    INGOT_TRY(ingot_prepare_target(ctx, &write.target));
    if (mode == MODE_APPEND) {
        INGOT_TRY(ingot_source_to_append(ctx, ctx->sql, true, &write.source));
    } else {
        INGOT_TRY(stage_rows(ctx, next, INGOT_DELTA, &write.source));
        write.source_is_delta = write.source->kind != INGOT_QUERY;
        INGOT_TRY(write.source_is_delta ? INGOT_OK : ingot_audit_delta(ctx, write.source));
    }
    return ingot_publish_write(ctx, &write, next->state);
}

static ingot_status record_history(ingot_ctx *ctx, const sink_write *next)
{
    ingot_history history = strategy_history(&next->chosen);
    history.schema_policy = schema_policy(ctx, MODE_SCD2);
    if (!next->plan.replaces) {
        INGOT_TRY(ingot_prepare_target(ctx, &history.target));
    }
    return ingot_publish_history(ctx, &history, next->state);
}

static ingot_status materialize_sink(ingot_ctx *ctx)
{
    sink_write next;
    INGOT_TRY(decide(ctx, &next));
    ingot_report_text(ctx, "action", next.plan.action);
    ingot_report_text(ctx, "reason", next.plan.reason);
    if (next.chosen.mode == MODE_SCD2) {
        return record_history(ctx, &next);
    }
    if (next.plan.replaces) {
        return create_table(ctx, &next);
    }
    return next.chosen.mode == MODE_TRUNCATE_INSERT ? refill_table(ctx)
                                                    : write_into_table(ctx, &next);
}

/* The host asks for the method only where a table is replaced. */
static ingot_status plan_refill(ingot_ctx *ctx)
{
    const ingot_adapter *engine = ctx->adapter->engine;
    const ingot_forecast forecast = {
        .size = sizeof forecast, .destination = ctx->existing, .kind = INGOT_TABLE};
    ingot_method method = {0};
    if (INGOT_HAS(engine, foresee_method) && engine->foresee_method != NULL) {
        INGOT_TRY(engine->foresee_method(ctx->adapter, &forecast, &method));
    }
    ingot_report_text(ctx, "promotion_method", method.name);
    ingot_report_text(ctx, "promotion_reason", method.reason);
    return INGOT_OK;
}

static ingot_status plan_sink(ingot_ctx *ctx, ingot_plan *plan)
{
    sink_write next;
    INGOT_TRY(decide(ctx, &next));
    plan->action = next.plan.action;
    plan->reason = next.plan.reason;
    plan->replaces = next.plan.replaces;
    ingot_report_text(ctx, "watermark", next.mark.value);
    const bool refills = !plan->replaces && next.chosen.mode == MODE_TRUNCATE_INSERT;
    INGOT_TRY(refills ? plan_refill(ctx) : INGOT_OK);
    /* Between connections, the columns' types are known only once the rows have crossed. */
    if (plan->replaces || ctx->query_adapter != ctx->adapter) {
        return INGOT_OK;
    }
    ingot_columns columns = {0};
    const ingot_alteration *alteration = NULL;
    INGOT_TRY(ingot_describe(ctx, NULL, &columns));
    INGOT_TRY(shape_sink(ctx, &columns));
    /* A refill adds columns, and keeps the others as they are. */
    const uint32_t policy = refills ? INGOT_ADD_COLUMNS : schema_policy(ctx, next.chosen.mode);
    return ingot_plan_alteration(ctx, ctx->existing, &columns, policy, &alteration);
}

static ingot_status validate_sink(ingot_definition *model)
{
    strategy chosen;
    INGOT_TRY(strategy_read(model->scope, model->options, &chosen));
    model->catalog = ingot_get_text(model->options, "catalog", NULL);
    model->table = ingot_get_text(model->options, "table", NULL);
    model->needs |= chosen.needs;
    model->traits |= chosen.traits;
    model->watermark_column = ingot_get_text(chosen.options, "watermark_column", NULL);
    return INGOT_OK;
}

static const ingot_materialization sink = {
    .size = sizeof sink,
    .name = "sink",
    .summary = "Writes its rows to a table of any connection, by one of seven strategies.",
    .options = options,
    .materialize = materialize_sink,
    .validate = validate_sink,
    .plan = plan_sink,
    .shape = shape_sink,
    .sample_header = "write_strategy (mode merge, key_columns [id])",
};

static const ingot_materialization *const materializations[] = {&sink, NULL};

INGOT_PLUGIN(.name = "sink", .version = INGOT_VERSION, .materializations = materializations)
