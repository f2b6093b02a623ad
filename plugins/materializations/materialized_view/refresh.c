#include "refresh.h"

/* Under `auto`, changes are replayed while they are few, or touch less than this share of rows. */
enum { ALWAYS_CHEAP = 1000, CHEAP_PERCENT = 30 };
/* From this size on, a key that no index serves is worth a remark. */
enum { LARGE_TABLE = 100000 };

/* What the header says about which rows the view holds, beside its query. */
static const char *digest_header(ingot_ctx *ctx)
{
    ingot_buffer text = ingot_new_buffer(ctx->scope);
    ingot_append_sql(&text, "%L %L %N", ingot_get_text(ctx->options, "storage", NULL),
                     ingot_get_text(ctx->options, "contract", NULL), &ctx->unique_key);
    for (size_t i = 0; i < ctx->expectations.count; i++) {
        const ingot_expectation *rule = ctx->expectations.items[i];
        ingot_append_sql(&text, " %L %L %D", rule->name, rule->expression, (int64_t)rule->action);
    }
    for (size_t i = 0; i < ctx->declared_columns.count; i++) {
        const ingot_column *column = ctx->declared_columns.items[i];
        if (column->type != NULL || column->not_null ||
            ingot_is(ctx->options, "contract", "enforced")) {
            ingot_append_sql(&text, " %I %L %D", column->name, column->type,
                             (int64_t)column->not_null);
        }
    }
    return ingot_digest(ctx->scope, text.text);
}

/* Finds why the stored rows cannot be refreshed in place; NULL if they can. */
static ingot_status find_fresh_start(ingot_ctx *ctx, const refresh *self, const char **reason)
{
    if (ctx->existing == NULL) {
        *reason = "first build";
    } else if (ctx->full_refresh) {
        *reason = "--full-refresh";
    } else if (ingot_get(self->state, "header") == NULL ||
               ctx->existing->kind != (self->native ? INGOT_NATIVE_VIEW : INGOT_TABLE)) {
        *reason = "it was stored in another way before";
    } else if (ctx->query_changed) {
        *reason = "the query changed";
    } else if (!ingot_is(self->state, "header", digest_header(ctx))) {
        *reason = "its expectations, columns or key changed";
    } else {
        return ingot_needs_rebuild(ctx, reason);
    }
    return INGOT_OK;
}

static ingot_status analyse_under_policy(ingot_ctx *ctx, refresh *self)
{
    analysis *analysed = &self->analysis;
    if (self->native || refresh_policy_is(ctx, "full")) {
        analysed->obstacle = self->native ? "storage is native" : "refresh_policy is full";
        return INGOT_OK;
    }
    const ingot_names earlier_key =
        ingot_get_names(ctx->scope, self->starts_over ? NULL : self->state, "key");
    INGOT_TRY(analysis_run(ctx, &earlier_key, analysed));
    if (analysed->obstacle == NULL || refresh_policy_is(ctx, "auto") ||
        (analysed->is_opaque && refresh_policy_is(ctx, "incremental"))) {
        return INGOT_OK;
    }
    ingot_fail_at(ctx->scope, ingot_place_of(ctx->options, "refresh_policy"), "not_incremental",
                  "\"%s\" cannot be refreshed incrementally: %s", ctx->model, analysed->obstacle);
    return ingot_hint(ctx->scope, "`refresh_policy auto` refreshes such a view in full");
}

/* State from the first release has no `definitions`, so they count as unchanged. */
static bool has_same_definition(const refresh *self)
{
    const char *definitions = self->analysis.definitions;
    return ingot_is(self->state, "signature", self->analysis.signature) &&
           ingot_equal(ingot_get_text(self->state, "definitions", definitions), definitions);
}

ingot_status refresh_begin(ingot_ctx *ctx, refresh *self)
{
    const analysis *analysed = &self->analysis;
    *self = (refresh){.kind = REFRESH_FULL,
                      .native = ingot_is(ctx->options, "storage", "native"),
                      .state = ingot_state(ctx),
                      .edits = edits_new_watch(ctx)};
    INGOT_TRY(find_fresh_start(ctx, self, &self->reason));
    self->starts_over = self->reason != NULL;
    INGOT_TRY(analyse_under_policy(ctx, self));

    if (analysed->obstacle != NULL) {
        self->reason = self->starts_over
                           ? ingot_format(ctx->scope, "%s; %s", self->reason, analysed->obstacle)
                           : analysed->obstacle;
    } else if (self->starts_over) {
        return INGOT_OK;
    } else if (!has_same_definition(self)) {
        self->starts_over = true;
        self->reason = ingot_get(self->state, "signature") == NULL
                           ? "changes were not being captured yet"
                           : "a view, function or setting that the query depends on changed";
    } else if (!ingot_equal(ingot_get_text(self->state, "view", analysed->view_epoch),
                            analysed->view_epoch)) {
        self->reason = "the view was emptied, altered or replaced outside a refresh";
        return refresh_check_strict(ctx, self);
    } else {
        self->kind = REFRESH_INCREMENTAL;
    }
    return INGOT_OK;
}

void refresh_give_up(refresh *self, const char *reason)
{
    self->kind = REFRESH_FULL;
    self->reason = reason;
}

ingot_status refresh_check_strict(ingot_ctx *ctx, const refresh *self)
{
    if (!refresh_policy_is(ctx, "incremental_strict")) {
        return INGOT_OK;
    }
    ingot_fail_at(ctx->scope, ingot_place_of(ctx->options, "refresh_policy"), "needs_full_refresh",
                  "\"%s\" cannot be refreshed incrementally this time: %s", ctx->model,
                  self->reason);
    return ingot_hint(ctx->scope, "run it once with --full-refresh");
}

static bool full_is_cheaper(const ingot_ctx *ctx, int64_t touched, int64_t rows)
{
    return refresh_policy_is(ctx, "auto") && touched > ALWAYS_CHEAP &&
           touched * 100 > rows * CHEAP_PERCENT;
}

/* Why one log cannot, or should not, be replayed; NULL if it is fine. */
static const char *judge_log(ingot_ctx *ctx, const refresh *self, const ingot_change_log *log)
{
    ingot_scope *scope = ctx->scope;
    const char *name = ingot_display(scope, log->table);
    if (!log->intact) {
        return ingot_format(scope,
                            "\"%s\" was replaced or altered, or its capture was interrupted; a "
                            "table that is written in place keeps the refresh incremental",
                            name);
    }
    if (!ingot_is(ingot_get(self->state, "tables"), log->table->sql, log->epoch)) {
        return ingot_format(
            scope, "\"%s\" was truncated, rewritten or altered, or a crash emptied its log", name);
    }
    /* An update logs a row twice. */
    if (full_is_cheaper(ctx, log->count / 2, log->table->rows)) {
        return ingot_format(scope, "so much of \"%s\" changed that a full refresh is cheaper",
                            name);
    }
    return NULL;
}

static const char *describe_keys(ingot_ctx *ctx, const refresh *self)
{
    const analysis *analysed = &self->analysis;
    const ingot_names names = analysis_key_names(ctx->scope, analysed);
    ingot_buffer text = ingot_new_buffer(ctx->scope);
    ingot_append_format(&text, "changes touch %s%lld value%s of (%s)",
                        self->keys.values == NULL ? "at least " : "", (long long)self->keys.count,
                        self->keys.count == 1 ? "" : "s", ingot_join(ctx->scope, &names, ", "));
    if (analysed->key.items[0].field->rank == RANK_PLAIN &&
        analysed->lineage.root->rows >= LARGE_TABLE) {
        ingot_append_format(&text,
                            "; an index on the column that \"%s\" comes from would be faster",
                            names.items[0]);
    }
    return text.text;
}

static ingot_status find_keys(ingot_ctx *ctx, refresh *self)
{
    const ingot_change_logs *logs = &self->analysis.logs;
    for (size_t i = 0; self->analysis.lineage.joins && i < logs->count; i++) {
        if (logs->items[i]->count > 0) {
            INGOT_TRY(ctx->adapter->engine->capture->analyze(ctx->adapter, logs->items[i]));
        }
    }
    const ingot_status status = keys_find(ctx, &self->analysis, &self->keys);
    if (status == INGOT_FAILED) {
        /* A row that has since been corrected or deleted can still break an expression. */
        refresh_give_up(self, ingot_format(ctx->scope, "the changed rows' keys were not found: %s",
                                           ctx->scope->error->message));
        ctx->scope->error = NULL;
        return INGOT_OK;
    }
    INGOT_TRY(status);
    self->kind = REFRESH_INCREMENTAL;
    self->reason = describe_keys(ctx, self);
    if (full_is_cheaper(ctx, self->keys.count,
                        self->keys.values == NULL ? 0 : ctx->existing->rows)) {
        refresh_give_up(self, "so many rows are touched that a full refresh is cheaper");
    }
    return INGOT_OK;
}

ingot_change_logs refresh_list_logs(ingot_ctx *ctx, const refresh *self)
{
    ingot_change_logs logs = {0};
    for (size_t i = 0; i < self->analysis.logs.count; i++) {
        INGOT_PUSH(ctx->scope, logs, self->analysis.logs.items[i]);
    }
    if (logs.count > 0) {
        INGOT_PUSH(ctx->scope, logs, self->edits.log);
    }
    return logs;
}

ingot_status refresh_assess(ingot_ctx *ctx, refresh *self)
{
    const ingot_capture *capture = ctx->adapter->engine->capture;
    const ingot_change_logs *logs = &self->analysis.logs;
    bool changed = false;
    const ingot_change_logs all = refresh_list_logs(ctx, self);
    INGOT_TRY(capture->hold(ctx->adapter, &all));
    edits_probe(ctx, &self->edits);
    INGOT_TRY(capture->inspect(ctx->adapter, &all));
    const char *edit = edits_find(&self->edits, self->state);
    if (edit != NULL) {
        refresh_give_up(self, edit);
        return INGOT_OK;
    }
    for (size_t i = 0; i < logs->count; i++) {
        const char *reason = judge_log(ctx, self, logs->items[i]);
        if (reason != NULL) {
            refresh_give_up(self, reason);
            return INGOT_OK;
        }
        changed |= logs->items[i]->count > 0;
    }
    self->kind = REFRESH_NONE;
    self->reason = "nothing that it reads has changed";
    return changed ? find_keys(ctx, self) : INGOT_OK;
}

void refresh_save_state(ingot_ctx *ctx, const refresh *self)
{
    ingot_scope *scope = ctx->scope;
    const analysis *analysed = &self->analysis;
    ingot_value *state = ingot_new_value(scope, INGOT_MAPPING);
    ingot_put(scope, state, "refreshed_at", ingot_new_integer(scope, ctx->started_at / 1000000));
    ingot_put_text(scope, state, "header", digest_header(ctx));
    if (analysed->obstacle == NULL) {
        const ingot_names key = analysis_key_names(scope, analysed);
        ingot_value *tables = ingot_new_value(scope, INGOT_MAPPING);
        for (size_t i = 0; i < analysed->logs.count; i++) {
            const ingot_change_log *log = analysed->logs.items[i];
            ingot_put_text(scope, tables, log->table->sql, log->epoch);
        }
        ingot_put_text(scope, state, "signature", analysed->signature);
        ingot_put_text(scope, state, "definitions", analysed->definitions);
        edits_save_state(ctx, &self->edits, state);
        ingot_put_text(scope, state, "view", analysed->view_epoch);
        ingot_put(scope, state, "key", ingot_new_names(scope, &key));
        ingot_put(scope, state, "tables", tables);
    }
    ingot_set_state(ctx, NULL, state);
}

int64_t refresh_last_time(ingot_ctx *ctx)
{
    return ctx->existing == NULL ? -1 : ingot_get_integer(ingot_state(ctx), "refreshed_at", -1);
}
