#include "conform/harness.h"

#include "connection/own_dialect.h"

#include <stdlib.h>

#include "base/signals.h"
#include "base/text.h"
#include "run/run.h"
#include "state/records.h"

/* The builds have one worker, which uses the pool's first set of connections. The harness uses the
 * second. */
enum { OWN_SET = 1 };

void harness_use_scope(harness *self, ingot_scope *scope)
{
    self->scope = scope;
    if (self->pool != NULL) {
        connection_set_lend(pool_set(self->pool, OWN_SET), &(borrower){.scope = scope});
    }
}

static ingot_status run_once(harness *self, const compiled_project *compiled, build_options options,
                             const ingot_error **failure)
{
    ingot_scope *scope = ingot_open_scope(self->scope);
    ingot_value *arguments = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, arguments, "concurrency", ingot_new_integer(scope, 1));
    ingot_put(scope, arguments, "full_refresh", ingot_new_boolean(scope, options.full_refresh));
    ingot_put(scope, arguments, "adopt", ingot_new_boolean(scope, self->adopts));
    self->sample.project.settings.run_id =
        ingot_format(self->lasting, "%s-%lld", self->run_id, (long long)++self->builds);
    const run_request request = {.compiled = compiled,
                                 .task = &build_task,
                                 .arguments = arguments,
                                 .interceptor = options.interceptor,
                                 .pool = self->pool};
    run_result result;
    ingot_status status = run_project(scope, &request, &result);
    ingot_copy_error(self->scope, scope->error);
    *failure = NULL;
    for (size_t i = 0; *failure == NULL && i < result.outcomes.count; i++) {
        if (result.outcomes.items[i]->errors.count > 0) {
            *failure = error_copy(self->scope, result.outcomes.items[i]->errors.items[0]);
        }
    }
    ingot_close_scope(scope);
    pool_resume(self->pool);
    if (signals_interrupt() != 0) {
        ingot_fail(self->scope, "cancelled", "the checks were interrupted");
        status = INGOT_CANCELLED;
    }
    return status;
}

ingot_status harness_try_build(harness *self, build_options options, const ingot_error **failure)
{
    return run_once(self, self->compiled, options, failure);
}

ingot_status harness_build(harness *self, const char *which)
{
    const ingot_error *failure = NULL;
    INGOT_TRY(harness_try_build(self, (build_options){0}, &failure));
    return failure == NULL ? INGOT_OK
                           : harness_fail(self, "%s failed: %s", which, failure->message);
}

static const char *input_table(const harness *self, const char *name)
{
    return ingot_sql(self->scope, "%I.%I", self->sample.input_schema, name);
}

static ingot_status prepare_inputs(harness *self, const compiled_project *inputs)
{
    const ingot_error *failure = NULL;
    INGOT_TRY(
        connection_set_get(pool_set(self->pool, OWN_SET), inputs->endpoint, &self->connection));
    connection_use_dialect(self->connection);
    INGOT_TRY(run_once(self, inputs, (build_options){0}, &failure));
    if (failure != NULL) {
        ingot_copy_error(self->scope, failure);
        return ingot_detail(self->scope, "the kit was building the model's inputs");
    }
    const char *all = input_table(self, SAMPLE_ALL_ROWS);
    const ingot_rows *rows = NULL;
    INGOT_TRY(ingot_execute(self->connection,
                            ingot_sql(self->scope, "CREATE TABLE %s AS SELECT * FROM %s",
                                      input_table(self, SAMPLE_LIVE_ROWS), all)));
    INGOT_TRY(
        ingot_query(self->connection, ingot_sql(self->scope, "SELECT * FROM %s", all), &rows));
    self->input_columns = rows->columns;
    self->input_count = (int64_t)rows->count;
    return INGOT_OK;
}

ingot_status harness_open(ingot_scope *scope, const kit_request *request, harness *self,
                          diagnostics *found)
{
    *self = (harness){
        .scope = scope, .lasting = scope, .run_id = request->compilation->project->settings.run_id};
    INGOT_TRY(sample_open(scope, request, &self->sample, found));
    const compiled_project *inputs = sample_compile_inputs(scope, &self->sample, found);
    if (inputs == NULL) {
        return INGOT_FAILED;
    }
    self->pool = pool_new(scope, &inputs->endpoints, &inputs->project->settings);
    harness_use_scope(self, scope);
    INGOT_TRY(prepare_inputs(self, inputs));
    self->plain = sample_compile(scope, &self->sample, (variation){0}, found);
    return self->plain != NULL ? INGOT_OK : INGOT_FAILED;
}

static ingot_status drop_schema(const harness *self, const char *schema)
{
    return ingot_execute(self->connection,
                         ingot_sql(self->scope, "DROP SCHEMA IF EXISTS %I CASCADE", schema));
}

void harness_close(harness *self)
{
    harness_use_scope(self, self->lasting);
    ingot_error *cause = self->scope->error;
    if (self->connection != NULL && !connection_is_lost(self->connection)) {
        connection_shield(self->connection, true);
        drop_schema(self, self->sample.schema);
        drop_schema(self, self->sample.input_schema);
    }
    self->scope->error = cause;
}

static void choose(harness *self, const compiled_project *compiled)
{
    self->compiled = compiled;
    self->model = ingot_map_get(self->scope, compiled->by_name, self->sample.model->name);
}

ingot_status harness_reset(harness *self)
{
    self->adopts = false;
    choose(self, self->plain);
    INGOT_TRY(drop_schema(self, self->sample.schema));
    return harness_feed(self, ROWS_FIRST);
}

ingot_status harness_vary(harness *self, variation how)
{
    diagnostics found = {0};
    const compiled_project *compiled = sample_compile(self->lasting, &self->sample, how, &found);
    if (compiled == NULL) {
        ingot_copy_error(self->scope, found.errors.items[0]);
        return INGOT_FAILED;
    }
    choose(self, compiled);
    return INGOT_OK;
}

/* Selects one input row with its key set to NULL. If the input lacks the key column, every column
 * is NULL. */
static const char *null_key_row(const harness *self, const char *all)
{
    const ingot_names *keys = &self->model->unique_key;
    const ingot_column *key =
        keys->count > 0 ? ingot_find_column(&self->input_columns, keys->items[0]) : NULL;
    ingot_buffer outputs = ingot_new_buffer(self->scope);
    for (size_t i = 0; i < self->input_columns.count; i++) {
        const ingot_column *column = self->input_columns.items[i];
        ingot_separate(&outputs, ", ");
        ingot_append_sql(&outputs, key == NULL || column == key ? "NULL" : "%I", column->name);
    }
    return ingot_sql(self->scope, "SELECT %s FROM %s LIMIT 1", outputs.text, all);
}

ingot_status harness_feed(harness *self, input_rows which)
{
    ingot_scope *scope = self->scope;
    const char *all = input_table(self, SAMPLE_ALL_ROWS);
    const char *live = input_table(self, SAMPLE_LIVE_ROWS);
    const int64_t third = self->input_count / 3;
    INGOT_TRY(ingot_connection_begin(self->connection, INGOT_TRANSIENT));
    ingot_queue(self->connection, ingot_sql(scope, "DELETE FROM %s", live));
    ingot_queue(self->connection,
                ingot_sql(scope, "INSERT INTO %s SELECT * FROM %s %{page}(%D, %D)", live, all,
                          which == ROWS_NONE ? 0 : self->input_count - third,
                          which == ROWS_SECOND ? third : 0));
    if (which == ROWS_WITH_NULL_KEY) {
        ingot_queue(self->connection,
                    ingot_sql(scope, "INSERT INTO %s %s", live, null_key_row(self, all)));
    }
    return ingot_connection_commit(self->connection);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Writes the rows as sorted lines, for comparing. A volatile column shows only whether it is NULL,
 * and so does any column other than `only`, if that is given. */
static const char *digest(const harness *self, const ingot_rows *rows, const char *only)
{
    ingot_scope *scope = self->scope;
    const ingot_names columns = ingot_column_names(scope, &rows->columns);
    ingot_names lines = {0};
    INGOT_PUSH(scope, lines, ingot_sql(scope, "%N", &columns));
    for (size_t row = 0; row < rows->count; row++) {
        ingot_buffer line = ingot_new_buffer(scope);
        for (size_t i = 0; i < columns.count; i++) {
            const char *cell = ingot_cell(rows, row, i);
            const bool shown = only != NULL
                                   ? ingot_equal(only, columns.items[i])
                                   : !ingot_contains(&self->volatile_columns, columns.items[i]);
            ingot_append_sql(&line, "%L,", shown || cell == NULL ? cell : "");
        }
        INGOT_PUSH(scope, lines, line.text);
    }
    qsort(lines.items, lines.count, sizeof(const char *), compare_texts);
    return ingot_join(scope, &lines, "\n");
}

/* `*rows` is NULL if there is no destination. */
static ingot_status read_destination(harness *self, const ingot_rows **rows)
{
    const ingot_relation *named = self->model->relation;
    ingot_relation *relation = ingot_new_relation(self->scope, named->schema, named->name);
    *rows = NULL;
    INGOT_TRY(
        self->connection->engine->inspect(self->connection, &(ingot_relations){&relation, 1, 0}));
    return relation->kind == INGOT_ABSENT
               ? INGOT_OK
               : ingot_query(self->connection,
                             ingot_sql(self->scope, "SELECT * FROM %s", relation->sql), rows);
}

ingot_status harness_observe(harness *self, observation *seen)
{
    const ingot_rows *rows = NULL;
    const ingot_rows *relations = NULL;
    ingot_records working = {0};
    INGOT_TRY(read_destination(self, &rows));
    INGOT_TRY(ingot_query(self->connection,
                          ingot_sql(self->scope,
                                    "SELECT table_name FROM information_schema.tables\n"
                                    "WHERE table_schema = %L",
                                    self->sample.schema),
                          &relations));
    if (relations->count > 0) {
        INGOT_TRY(state_open(self->connection, false));
        INGOT_TRY(self->connection->engine->read_records(self->connection, RECORD_WORKING, NULL,
                                                         &working));
    }
    *seen = (observation){.exists = rows != NULL,
                          .row_count = rows != NULL ? rows->count : 0,
                          .rows = rows != NULL ? digest(self, rows, NULL) : NULL,
                          .relations = (int64_t)relations->count,
                          .has_working = working.count > 0};
    return INGOT_OK;
}

static ingot_status build_twice(harness *self, const ingot_rows **rows)
{
    INGOT_TRY(harness_reset(self));
    INGOT_TRY(harness_build(self, "the first build"));
    INGOT_TRY(harness_feed(self, ROWS_SECOND));
    INGOT_TRY(harness_build(self, "the second build"));
    return read_destination(self, rows);
}

ingot_status harness_calibrate(harness *self)
{
    const ingot_rows *once = NULL;
    const ingot_rows *again = NULL;
    INGOT_TRY(build_twice(self, &once));
    INGOT_TRY(build_twice(self, &again));
    for (size_t i = 0; once != NULL && again != NULL && i < once->columns.count; i++) {
        const char *name = once->columns.items[i]->name;
        if (!ingot_equal(digest(self, once, name), digest(self, again, name))) {
            INGOT_PUSH(self->lasting, self->volatile_columns, ingot_copy(self->lasting, name));
        }
    }
    return INGOT_OK;
}
