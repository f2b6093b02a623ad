/* Requests about the model itself: its facts, staging, audits, transactions, state and log. */
#include "request.h"

#include <stdlib.h>

static ingot_value *texts_of(ingot_scope *scope, const ingot_value *mapping)
{
    ingot_value *texts = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; mapping != NULL && i < mapping->items.count; i++) {
        ingot_put_text(scope, texts, mapping->items.items[i]->key, mapping->items.items[i]->text);
    }
    return texts;
}

/* From PostgreSQL's name for each type that Python writes to the engine's. */
static const ingot_value *type_names(ingot_scope *scope)
{
    static const char *const formats[] = {"%{text}",     "%{varchar}",      "%{double_precision}",
                                          "%{time}",     "%{timestamp}",    "%{timestamp_tz}",
                                          "%{interval}", "%{bytes}",        "%{uuid}",
                                          "%{json}",     "%{list}(%{text})"};
    ingot_value *types = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < INGOT_COUNT(formats); i++) {
        const ingot_dialect *own = ingot_use_dialect(scope, NULL);
        const char *in_postgres = ingot_sql(scope, formats[i]);
        ingot_use_dialect(scope, own);
        ingot_put_text(scope, types, in_postgres, ingot_sql(scope, formats[i]));
    }
    return types;
}

static ingot_status tell_facts(request *call)
{
    const ingot_ctx *ctx = call->ctx;
    ingot_scope *scope = ctx->scope;
    const struct {
        const char *key;
        const ingot_value *value;
    } facts[] = {
        {"model", ingot_new_text(scope, ctx->model)},
        {"sql", ingot_new_text(scope, ctx->sql != NULL ? ctx->sql : "")},
        {"placeholders", texts_of(scope, ingot_get(ctx->options, "placeholders"))},
        {"config", ctx->config},
        {"options", ctx->options},
        {"vars", ctx->vars},
        {"unique_key", ingot_new_names(scope, &ctx->unique_key)},
        {"declared_columns", columns_to_value(scope, &ctx->declared_columns)},
        {"destination", ingot_new_text(scope, ctx->destination->sql)},
        {"database", ingot_new_text(scope, ctx->adapter->database_name)},
        {"schema", ingot_new_text(scope, ctx->destination->schema)},
        {"name", ingot_new_text(scope, ctx->destination->name)},
        {"existing", relation_to_value(scope, ctx->existing)},
        {"full_refresh", ingot_new_boolean(scope, ctx->full_refresh)},
        {"query_changed", ingot_new_boolean(scope, ctx->query_changed)},
        {"run_id", ingot_new_text(scope, ctx->settings->run_id)},
        {"target", ingot_new_text(scope, ctx->settings->target)},
        {"dialect", ingot_new_text(scope, ctx->adapter->engine->dialect)},
        {"types", type_names(scope)},
    };
    ingot_value *answer = ingot_new_value(scope, INGOT_MAPPING);
    for (size_t i = 0; i < INGOT_COUNT(facts); i++) {
        ingot_put(scope, answer, facts[i].key, facts[i].value);
    }
    call->value = answer;
    return INGOT_OK;
}

static ingot_status render(request *call)
{
    const ingot_rendering rendering = {.size = sizeof rendering,
                                       .placeholders = ingot_get(call->arguments, "values")};
    const char *sql = NULL;
    INGOT_TRY(ingot_render(call->ctx, &rendering, &sql));
    call->value = ingot_new_text(call->ctx->scope, sql);
    return INGOT_OK;
}

static ingot_status compare(request *call)
{
    static const char *const kinds[] = {[INGOT_COLUMN_ADDED] = "column_added",
                                        [INGOT_COLUMN_REMOVED] = "column_removed",
                                        [INGOT_COLUMN_TYPE_CHANGED] = "column_type_changed"};
    ingot_scope *scope = call->ctx->scope;
    ingot_findings findings = {0};
    if (call->ctx->existing != NULL) {
        INGOT_TRY(ingot_compare(call->ctx, call->ctx->existing, &findings));
    }
    ingot_value *answer = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < findings.count; i++) {
        const ingot_finding *found = findings.items[i];
        const char *fields[] = {kinds[found->kind], found->name,
                                found->incoming != NULL ? found->incoming->type : NULL,
                                found->present != NULL ? found->present->type : NULL};
        INGOT_PUSH(scope, answer->items,
                   ingot_new_names(scope, &(ingot_names){fields, INGOT_COUNT(fields), 0}));
    }
    call->value = answer;
    return INGOT_OK;
}

static ingot_status stage(request *call)
{
    ingot_scope *scope = call->ctx->scope;
    const uint32_t flags = (ingot_get_boolean(call->arguments, "raw", false) ? INGOT_RAW : 0) |
                           (ingot_get_boolean(call->arguments, "view", false) ? INGOT_AS_VIEW : 0);
    const ingot_relation *staged = NULL;
    INGOT_TRY(
        ingot_stage_as(call->ctx, ingot_get_text(call->arguments, "sql", ""), flags, &staged));
    ingot_map_put(scope, call->staged->by_name, staged->sql, staged);
    call->value = ingot_new_text(scope, staged->sql);
    return INGOT_OK;
}

static ingot_value *audit_to_value(ingot_scope *scope, const ingot_audit_result *audit)
{
    static const char *const outcomes[] = {
        [INGOT_AUDIT_PASS] = "pass", [INGOT_AUDIT_WARN] = "warn", [INGOT_AUDIT_ERROR] = "error"};
    ingot_value *value = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, value, "name", audit->name);
    ingot_put_text(scope, value, "column", audit->column);
    ingot_put_text(scope, value, "severity", audit->blocks ? "error" : "warn");
    ingot_put_text(scope, value, "outcome", outcomes[audit->outcome]);
    ingot_put(scope, value, "row_count", ingot_new_integer(scope, audit->row_count));
    ingot_put_text(scope, value, "sql", audit->sql);
    ingot_put_text(scope, value, "file", audit->place.file);
    ingot_put(scope, value, "line", ingot_new_integer(scope, audit->place.line));
    ingot_put(scope, value, "column_number", ingot_new_integer(scope, audit->place.column));
    return value;
}

static ingot_status audit(request *call)
{
    ingot_ctx *ctx = call->ctx;
    const ingot_relation *relation = NULL;
    ingot_audit_results results = {0};
    INGOT_TRY(request_relation(call, "relation", &relation));
    INGOT_TRY(ctx->run_audits(ctx, relation, &results));
    ingot_value *answer = ingot_new_value(ctx->scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < results.count; i++) {
        INGOT_PUSH(ctx->scope, answer->items, audit_to_value(ctx->scope, results.items[i]));
    }
    call->value = answer;
    return INGOT_OK;
}

/* A promotion reports the staged table's `rows` as the model's. */
static ingot_status recount(ingot_ctx *ctx, const ingot_relation **table)
{
    const ingot_rows *count = NULL;
    INGOT_TRY(ingot_query(ctx->adapter,
                          ingot_sql(ctx->scope, "SELECT count(*) FROM %s", (*table)->sql), &count));
    ingot_relation *counted = INGOT_CLONE(ctx->scope, ingot_relation, *table);
    counted->rows = strtoll(ingot_cell(count, 0, 0), NULL, 10);
    *table = counted;
    return INGOT_OK;
}

static ingot_status promote(request *call)
{
    const ingot_relation *staged = NULL;
    INGOT_TRY(request_relation(call, "relation", &staged));
    if (ingot_equal(staged->sql, call->ctx->destination->sql)) {
        ingot_fail(call->ctx->scope, "invalid_argument", "cannot promote the destination itself");
        return ingot_hint(call->ctx->scope, "promote what ctx.stage() returned");
    }
    const bool is_exact =
        !call->staged->edited &&
        ingot_map_get(call->ctx->scope, call->staged->by_name, staged->sql) != NULL;
    if (staged->kind == INGOT_TABLE && !is_exact) {
        INGOT_TRY(recount(call->ctx, &staged));
    }
    INGOT_TRY(ingot_promote(call->ctx, staged));
    call->staged->promoted = true;
    ingot_map_put(call->ctx->scope, call->staged->by_name,
                  ingot_copy(call->ctx->scope, staged->sql), NULL);
    return INGOT_OK;
}

/* After a promotion, the answer needs no round trip. */
static ingot_status destination_exists(request *call)
{
    ingot_ctx *ctx = call->ctx;
    const ingot_relation *found = NULL;
    if (!call->staged->promoted) {
        INGOT_TRY(ingot_inspect(ctx, ctx->destination, &found));
    }
    call->value = ingot_new_boolean(ctx->scope, found == NULL || found->kind != INGOT_ABSENT);
    return INGOT_OK;
}

static ingot_status begin(request *call)
{
    return ingot_begin(call->ctx, 0);
}

static ingot_status commit(request *call)
{
    return ingot_commit(call->ctx);
}

static ingot_status rollback(request *call)
{
    ingot_rollback(call->ctx);
    call->staged->promoted = false;
    return INGOT_OK;
}

/* Ends the transaction that the host may have opened for the function's changes. */
static ingot_status conclude(request *call)
{
    ingot_ctx *ctx = call->ctx;
    if (ctx->adapter->depth > 0 && ingot_get_boolean(call->arguments, "commit", false)) {
        return ingot_commit(ctx);
    }
    ingot_rollback(ctx);
    return INGOT_OK;
}

static ingot_status read_state(request *call)
{
    call->value = ingot_state(call->ctx);
    return INGOT_OK;
}

/* Answers with the state that it replaces. */
static ingot_status write_state(request *call)
{
    call->value = ingot_state(call->ctx);
    ingot_set_state(call->ctx, NULL, ingot_get(call->arguments, "state"));
    return INGOT_OK;
}

static ingot_status write_log(request *call)
{
    call->ctx->services->log(call->ctx,
                             (int32_t)ingot_get_integer(call->arguments, "level", INGOT_LOG_INFO),
                             ingot_get_text(call->arguments, "message", ""));
    return INGOT_OK;
}

static ingot_status show_progress(request *call)
{
    ingot_progress(call->ctx, ingot_get_text(call->arguments, "message", ""),
                   ingot_get_integer(call->arguments, "done", 0),
                   ingot_get_integer(call->arguments, "total", 0));
    return INGOT_OK;
}

static ingot_status pause_model(request *call)
{
    return ingot_pause(call->ctx->adapter, ingot_get_integer(call->arguments, "milliseconds", 0));
}

static ingot_status call_function(request *call)
{
    ingot_value *result = NULL;
    INGOT_TRY(ingot_call_function(call->ctx, ingot_get_text(call->arguments, "name", ""),
                                  &ingot_get(call->arguments, "arguments")->items, &result));
    call->value = result;
    return INGOT_OK;
}

const request_handler model_handlers[] = {
    {"execute", request_execute},
    {"facts", tell_facts, .lasting = true},
    {"render", render, .lasting = true},
    {"compare", compare},
    {"stage", stage, .lasting = true},
    {"audit", audit},
    {"promote", promote, .lasting = true},
    {"destination_exists", destination_exists, .lasting = true},
    {"begin", begin, .lasting = true},
    {"commit", commit, .lasting = true},
    {"rollback", rollback, .lasting = true},
    {"conclude", conclude, .lasting = true},
    {"read_state", read_state},
    {"write_state", write_state},
    {"log", write_log, .lasting = true},
    {"progress", show_progress},
    {"pause", pause_model},
    {"call_function", call_function},
    {NULL},
};
