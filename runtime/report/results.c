#include "report/results.h"

#include "base/clock.h"
#include "base/file.h"
#include "report/rows.h"

enum { FORMAT_VERSION = 1 };

static void put_integer(ingot_scope *scope, ingot_value *mapping, const char *key, int64_t integer)
{
    ingot_put(scope, mapping, key, ingot_new_integer(scope, integer));
}

/* What does not apply is left out. */
static void put_unless_empty(ingot_scope *scope, ingot_value *mapping, const char *key,
                             const ingot_value *sequence)
{
    if (sequence->items.count > 0) {
        ingot_put(scope, mapping, key, sequence);
    }
}

static void put_place(ingot_scope *scope, ingot_value *entry, ingot_place place)
{
    ingot_put_text(scope, entry, "file", place.file);
    if (place.file != NULL && place.line > 0) {
        put_integer(scope, entry, "line", place.line);
    }
    if (place.file != NULL && place.column > 0) {
        put_integer(scope, entry, "column", place.column);
    }
}

/* An error without a place of its own gets `file`. */
static ingot_value *describe_errors(ingot_scope *scope, const error_list *errors, const char *file)
{
    ingot_value *entries = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < errors->count; i++) {
        const ingot_error *error = errors->items[i];
        ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
        ingot_put_text(scope, entry, "code", error->code);
        ingot_put_text(scope, entry, "message", error->message);
        put_place(scope, entry, error->place.file != NULL ? error->place : (ingot_place){file});
        ingot_put_text(scope, entry, "detail", error->detail);
        ingot_put_text(scope, entry, "hint", error->hint);
        ingot_put_text(scope, entry, "sqlstate", error->sqlstate);
        INGOT_PUSH(scope, entries->items, entry);
    }
    return entries;
}

static ingot_value *describe_audit(ingot_scope *scope, const ingot_audit_result *result)
{
    static const char *const outcomes[] = {
        [INGOT_AUDIT_PASS] = "pass", [INGOT_AUDIT_WARN] = "warn", [INGOT_AUDIT_ERROR] = "error"};
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "name", result->name);
    ingot_put_text(scope, entry, "column", result->column);
    ingot_put_text(scope, entry, "outcome", outcomes[result->outcome]);
    put_integer(scope, entry, "row_count", result->row_count);

    ingot_value *bad_rows = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; result->sample != NULL && i < result->sample->count; i++) {
        INGOT_PUSH(scope, bad_rows->items, rows_to_mapping(scope, result->sample, i));
    }
    put_unless_empty(scope, entry, "bad_rows", bad_rows);
    return entry;
}

static ingot_value *describe_expectation(ingot_scope *scope, const expectation_count *count)
{
    static const char *const actions[] = {
        [INGOT_EXPECT_WARN] = "warn", [INGOT_EXPECT_DROP] = "drop", [INGOT_EXPECT_FAIL] = "fail"};
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "name", count->rule->name);
    ingot_put_text(scope, entry, "action", actions[count->rule->action]);
    put_integer(scope, entry, "failed_rows", count->failed_rows);
    return entry;
}

static void put_checks(ingot_scope *scope, ingot_value *entry, const outcome *finished)
{
    ingot_value *audits = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < finished->audits.count; i++) {
        INGOT_PUSH(scope, audits->items, describe_audit(scope, finished->audits.items[i]));
    }
    put_unless_empty(scope, entry, "audits", audits);

    ingot_value *expectations = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < finished->expectations.count; i++) {
        INGOT_PUSH(scope, expectations->items,
                   describe_expectation(scope, &finished->expectations.items[i]));
    }
    put_unless_empty(scope, entry, "expectations", expectations);
}

static void put_log(ingot_scope *scope, ingot_value *entry, const outcome *finished)
{
    ingot_value *warnings = ingot_new_value(scope, INGOT_SEQUENCE);
    ingot_value *log = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < finished->log.count; i++) {
        const log_line *line = &finished->log.items[i];
        if (line->level == INGOT_LOG_WARNING || line->level == INGOT_LOG_NOTICE) {
            INGOT_PUSH(scope, warnings->items, ingot_new_text(scope, line->text));
        } else if (line->level != INGOT_LOG_DEBUG) {
            INGOT_PUSH(scope, log->items, ingot_new_text(scope, line->text));
        }
    }
    put_unless_empty(scope, entry, "warnings", warnings);
    put_unless_empty(scope, entry, "log", log);
}

static void put_costs(ingot_scope *scope, ingot_value *entry, const outcome *finished)
{
    if (finished->rows >= 0) {
        put_integer(scope, entry, "rows_affected", finished->rows);
    }
    put_integer(scope, entry, "duration_ms", finished->duration_us / 1000);
    put_integer(scope, entry, "started_us", finished->started_us);
    put_integer(scope, entry, "duration_us", finished->duration_us);
    put_integer(scope, entry, "worker", finished->worker);
    put_integer(scope, entry, "round_trips", finished->round_trips);
}

static ingot_value *describe_outcome(ingot_scope *scope, const outcome *finished)
{
    static const char *const statuses[] = {
        [OUTCOME_SKIPPED] = "skipped", [OUTCOME_SUCCESS] = "success", [OUTCOME_FAILED] = "failed"};
    ingot_value *entry = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put_text(scope, entry, "name", finished->node->name);
    ingot_put_text(scope, entry, "materialized", finished->node->materialized);
    ingot_put_text(scope, entry, "status", statuses[finished->status]);
    ingot_put_text(scope, entry, "reason", finished->skip_reason);
    ingot_put_text(scope, entry, "version", finished->version);
    if (finished->worker >= 0) {
        put_costs(scope, entry, finished);
    }
    if (finished->status == OUTCOME_FAILED && finished->published) {
        ingot_put(scope, entry, "published", ingot_new_boolean(scope, true));
    }
    put_checks(scope, entry, finished);
    put_log(scope, entry, finished);

    const ingot_value *errors =
        describe_errors(scope, &finished->errors, finished->node->place.file);
    ingot_put(scope, entry, "error", errors->items.count > 0 ? errors->items.items[0] : NULL);
    ingot_put(scope, entry, "errors", errors->items.count > 1 ? errors : NULL);

    /* A plugin's fields never replace the host's. */
    for (size_t i = 0; finished->fields != NULL && i < finished->fields->items.count; i++) {
        const ingot_value *field = finished->fields->items.items[i];
        if (ingot_get(entry, field->key) == NULL) {
            ingot_put(scope, entry, field->key, field);
        }
    }
    return entry;
}

ingot_value *results_document(ingot_scope *scope, const run_result *result)
{
    const ingot_settings *settings = &result->compiled->project->settings;
    ingot_value *document = ingot_new_value(scope, INGOT_MAPPING);
    put_integer(scope, document, "version", FORMAT_VERSION);
    ingot_put_text(scope, document, "run_id", settings->run_id);
    ingot_put_text(scope, document, "status",
                   result->failed || result->interrupted ? "failed" : "success");
    if (result->interrupted) {
        ingot_put(scope, document, "interrupted", ingot_new_boolean(scope, true));
    }
    ingot_put_text(scope, document, "task", result->task->name);
    ingot_put_text(scope, document, "project", settings->project);
    ingot_put_text(scope, document, "target", settings->target);
    ingot_put_text(scope, document, "started_at", clock_format(scope, result->started_at));
    put_integer(scope, document, "duration_ms", result->duration_us / 1000);
    put_integer(scope, document, "workers", result->workers);

    ingot_value *models = ingot_new_value(scope, INGOT_SEQUENCE);
    ingot_value *sources = ingot_new_value(scope, INGOT_SEQUENCE);
    ingot_value *functions = ingot_new_value(scope, INGOT_SEQUENCE);
    for (size_t i = 0; i < result->outcomes.count; i++) {
        const outcome *finished = result->outcomes.items[i];
        const node_kind kind = finished->node->kind;
        ingot_value *group = kind == NODE_SOURCE     ? sources
                             : kind == NODE_FUNCTION ? functions
                                                     : models;
        INGOT_PUSH(scope, group->items, describe_outcome(scope, finished));
    }
    ingot_put(scope, document, "models", models);
    put_unless_empty(scope, document, "sources", sources);
    put_unless_empty(scope, document, "functions", functions);
    return document;
}

ingot_value *results_of_errors(ingot_scope *scope, const error_list *errors)
{
    const ingot_value *entries = describe_errors(scope, errors, NULL);
    ingot_value *document = ingot_new_value(scope, INGOT_MAPPING);
    put_integer(scope, document, "version", FORMAT_VERSION);
    ingot_put_text(scope, document, "status", "failed");
    ingot_put(scope, document, "models", ingot_new_value(scope, INGOT_SEQUENCE));
    ingot_put(scope, document, "error", errors->count > 0 ? entries->items.items[0] : NULL);
    ingot_put(scope, document, "errors", entries);
    return document;
}

ingot_status results_read(ingot_scope *scope, const char *root, const char *file,
                          ingot_value **document)
{
    const char *path = path_join(scope, root, file);
    ingot_buffer bytes = ingot_new_buffer(scope);
    ingot_value *found = NULL;
    *document = NULL;
    if (!file_exists(path)) {
        return INGOT_OK;
    }
    if (file_read(scope, path, SIZE_MAX / 4, &bytes) != INGOT_OK ||
        ingot_from_json(scope, bytes.text, &found) != INGOT_OK) {
        return error_locate(scope, INGOT_FAILED, (ingot_place){file});
    }
    const ingot_value *models = ingot_get(found, "models");
    if (ingot_get_integer(found, "version", 0) != FORMAT_VERSION || models == NULL ||
        models->type != INGOT_SEQUENCE) {
        return ingot_fail_at(scope, (ingot_place){file}, "invalid_results",
                             "these are not the results of a build by this version of Ingot");
    }
    *document = ingot_get(found, "error") == NULL ? found : NULL;
    return INGOT_OK;
}
